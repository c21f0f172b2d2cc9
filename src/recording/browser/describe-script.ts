/** What `DESCRIBE_SCRIPT` says of an element. */
export interface Described {
  readonly selector: string
  readonly role?: string
  readonly name?: string
  /** The text that says which record the element belongs to. */
  readonly identity?: string
  readonly inRow: boolean
  /** It is no control itself, and has some inside. */
  readonly holdsControls: boolean
}

/**
 * The source of a function from an element to `Described`, to run in a page. The recorder and the replayer
 * share it, so that both read a record's text in the same way.
 */
export const DESCRIBE_SCRIPT = String.raw`(element) => {
  const tidy = (text) => (text ?? '').replace(/\s+/g, ' ').trim()
  const quoted = (text) => '"' + text.replace(/["\\]/g, '\\$&').replace(/\n/g, '\\a ') + '"'
  const root = element.getRootNode()
  const tag = element.localName
  const CONTROLS = 'a, button, input, select, textarea, label, [role=button]'
  const holdsControls = !element.matches(CONTROLS) && element.querySelector(CONTROLS) !== null

  function ownSelector(node) {
    const by = (...names) =>
      names.every((name) => node.getAttribute(name)) &&
      CSS.escape(node.localName) + names.map((name) => '[' + name + '=' + quoted(node.getAttribute(name)) + ']').join('')
    // Frameworks number their ids anew on each load.
    const isGenerated = /^(:|«|_r_|ember\d|mui-\d|radix-|headlessui-|react-select-)|[\da-f]{8}-[\da-f]{4}/i.test(node.id)
    const choices = [
      by('data-testid'),
      node.getAttribute('id') && !isGenerated && '#' + CSS.escape(node.getAttribute('id')),
      by('name'),
      node.matches('[type=radio], [type=checkbox], [type=submit], button') && (by('name', 'value') || by('type', 'value')),
      !node.getAttribute('href')?.includes('?') && by('href'),
      by('aria-label'),
    ]
    return choices.find((selector) => selector && root.querySelectorAll(selector).length === 1)
  }

  function pathTo(node) {
    const own = ownSelector(node)
    if (own || node.matches('html, body')) return own || node.localName
    const kin = [...node.parentNode.children].filter((other) => other.localName === node.localName)
    const step = CSS.escape(node.localName) + ':nth-of-type(' + (kin.indexOf(node) + 1) + ')'
    return node.parentElement ? pathTo(node.parentElement) + ' > ' + step : step
  }

  function byText() {
    const text = tidy(element.textContent)
    if (!element.matches('a, button') || element.children.length > 0 || !text || text.length > 60) return undefined
    const alike = [...root.querySelectorAll(tag)].filter((other) => tidy(other.textContent) === text)
    return alike.length === 1 ? tag + ':text-is(' + quoted(text) + ')' : undefined
  }

  function textWithout(node, left) {
    if (node === left || node.matches?.('script, style')) return ''
    return node.nodeType === Node.TEXT_NODE ? node.data : [...node.childNodes].map((child) => textWithout(child, left)).join('')
  }

  function roleOf() {
    const inputs = { checkbox: 'checkbox', radio: 'radio', submit: 'button', button: 'button', reset: 'button', image: 'button' }
    const tags = { a: 'link', button: 'button', select: 'combobox', textarea: 'textbox', tr: 'row', td: 'cell', li: 'listitem', option: 'option' }
    return element.getAttribute('role') || (tag === 'input' ? (inputs[element.type] ?? 'textbox') : tags[tag])
  }

  function nameOf() {
    const labelledBy = (element.getAttribute('aria-labelledby') ?? '').split(/\s+/).map((id) => root.getElementById?.(id)?.textContent ?? '')
    const isField = element.matches('input, textarea, select') || element.isContentEditable
    const names = [
      labelledBy.join(' '),
      element.getAttribute('aria-label'),
      element.labels?.[0] && textWithout(element.labels[0], element),
      isField ? roleOf() === 'button' && element.value : (!holdsControls || roleOf()) && textWithout(element),
      element.getAttribute('title'),
      element.getAttribute('placeholder'),
    ]
    return names.map((name) => tidy(name || '')).find(Boolean)?.slice(0, 200)
  }

  const row = element.closest('tr, li, [role=row], [role=listitem], [data-openadapt-identity]')
  const declared = row?.getAttribute('data-openadapt-identity') || row?.getAttribute('aria-label')
  const cell = element.closest('td, th, [role=cell], [role=gridcell]')
  const clicked = cell && row?.contains(cell) && cell !== row ? cell : element === row ? undefined : element
  const selector = ownSelector(element) || byText() || pathTo(element)
  return {
    selector,
    role: roleOf(),
    name: nameOf(),
    identity: (row && tidy(declared || textWithout(row, clicked))) || undefined,
    holdsControls,
    inRow: Boolean(row && !declared && (row.matches('tr, [role=row]') || selector.includes(':nth-of-type'))),
  }
}`
