import { DESCRIBE_SCRIPT, type Described } from './describe-script.js'

export const BINDING = '__readbackRecord'

/** What a page reports of one action. */
export interface PageAction {
  readonly kind: string
  readonly element?: Described
  readonly framePath?: readonly string[]
  readonly url: string
  readonly title?: string
  readonly x?: number
  readonly y?: number
  /** Of a field: its name or id, and all that it now holds. */
  readonly field?: string
  readonly text?: string
  readonly values?: readonly string[]
  readonly isPassword?: boolean
  readonly key?: string
  readonly modifiers?: readonly string[]
}

/** Runs in every frame before its own scripts, and reports each action before the page reacts to it. */
export const LISTEN_SCRIPT = `(() => {
  const describe = ${DESCRIBE_SCRIPT}
  const CONTROL = 'a, button, input, select, textarea, label, summary, [role=button], [role=link], [role=option], [role=menuitem], [role=tab], [role=treeitem]'
  const NOT_TEXT = '[type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image]'
  const isText = (node) => node.isContentEditable || (node.matches('input, textarea') && !node.matches(NOT_TEXT))
  // A "show password" button changes the field's type.
  const passwords = new WeakSet()
  let echo

  function report(kind, element, more) {
    const framePath = []
    for (let view = window; view !== view.parent; view = view.parent) {
      let frame
      try { frame = view.frameElement } catch {}
      framePath.unshift(frame ? describe(frame).selector : 'iframe')
    }
    const isPage = element.matches('html, body') && !element.isContentEditable
    const target = kind.endsWith('key') && isPage ? {} : { element: describe(element), framePath }
    window.${BINDING}({ kind, ...target, url: location.href, title: document.title, ...more }).catch(() => {})
  }
  const fieldOf = (element) => element.getAttribute('name') || element.id || describe(element).name
  function on(type, handle) {
    window.addEventListener(type, (event) => {
      const [target] = event.composedPath()
      if (target instanceof Element) handle(event, target)
    }, true)
  }
  function click(kind, event, target) {
    const element = target.closest(CONTROL) ?? target
    if (!event.isTrusted || element.matches('select, [type=file]')) return
    // A label passes its click on to its field, and Enter clicks a form's button.
    const isEcho = echo === element || (echo === 'Enter' && event.detail === 0)
    echo = isEcho ? undefined : element.control
    if (!isEcho) report(kind, element, { x: Math.round(event.clientX), y: Math.round(event.clientY) })
  }

  on('pointerdown', () => { echo = undefined })
  on('focusin', (_, target) => { if (target.type === 'password') passwords.add(target) })
  on('click', (event, target) => click(event.detail === 2 ? 'double_click' : 'click', event, target))
  on('contextmenu', (event, target) => isText(target) || click('right_click', event, target))
  on('input', (event, target) => {
    if (!isText(target) || !(event.isTrusted || target.matches(':focus'))) return
    const isPassword = target.type === 'password' || passwords.has(target) || /password/.test(target.autocomplete ?? '')
    report('type', target, { field: fieldOf(target), text: target.value ?? target.innerText, isPassword })
  })
  on('change', (_, target) => {
    if (target.matches('[type=file]')) report('upload', target)
    if (!target.matches('select') || !target.checkVisibility()) return
    const values = [...target.selectedOptions].map((option) => option.value)
    report('select_option', target, { field: fieldOf(target), ...(target.multiple ? { values } : { text: target.value }) })
  })
  on('keydown', (event, target) => {
    const { key, isTrusted, isComposing } = event
    if (!isTrusted || isComposing) return
    echo = key
    const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph')
    const modifiers = ['Control', 'Meta', 'Alt', 'Shift'].filter((name) => event.getModifierState(name))
    // Keys that only edit a field are not reported, because the field's final text shows their effect.
    const isEditing = isText(target) && /^([acvxyz]|Arrow.*|Home|End|Backspace|Delete|Insert)$/i.test(key)
    if (isCommand) return modifiers.includes(key) || isEditing || report('hotkey', target, { key, modifiers })
    const keepsKeys = target.matches('textarea, select, [type=radio], [type=number], [type=date], [type=time]') || target.isContentEditable
    const submits = key === 'Enter' && (!keepsKeys || target.matches('input'))
    if (submits || /^(Tab|Escape)$/.test(key) || (!keepsKeys && /^Arrow(Up|Down)$/.test(key))) {
      report('key', target, { key, ...(modifiers.length > 0 && { modifiers }) })
    }
  })
})()`
