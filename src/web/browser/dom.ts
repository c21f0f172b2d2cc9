// A view is a tree of new elements, and `patch` brings the document into line with it. No text is ever parsed as HTML.

export type Child = Node | string | number | false | undefined | readonly Child[]
export type Attributes = Readonly<
  Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>
>

const HANDLERS = ['onclick', 'oninput', 'onsubmit', 'onkeydown'] as const
/** Controls, and the marks that reorder text. A name from a database must not pass for another. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu

/** `h('a.item', {href}, …)` is an `<a class="item">`. An element whose `data-key` differs is replaced, and not reused. */
export function h(selector: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  const [tag = 'div', ...classes] = selector.split('.').filter(Boolean)
  const element = document.createElement(tag)
  if (classes.length > 0) element.className = classes.join(' ')
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value })
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value))
  }
  element.append(...nodesOf(children))
  return element
}

function nodesOf(child: Child): Node[] {
  if (child === undefined || child === false || child === '') return []
  if (child instanceof Node) return [child]
  if (typeof child === 'object') return child.flatMap(nodesOf)
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return [document.createTextNode(String(child).replace(UNPRINTABLE, escape))]
}

/** Keeps the elements that stay, so that a live update disturbs no focus, selection, scroll position or half-typed answer. */
export function patch(parent: Element, wanted: readonly Node[]): void {
  const unused = Map.groupBy(parent.childNodes, identityOf)
  const nodes = wanted.map((node) => {
    const old = unused.get(identityOf(node))?.shift()
    if (old) update(old, node)
    return old ?? node
  })
  for (const node of [...unused.values()].flat()) node.remove()
  // Moving an element takes the focus from it, so the others are moved around the one that has it.
  let next = parent.firstChild
  for (const node of nodes) {
    if (node === next || (node.parentNode === parent && node.contains(document.activeElement)))
      next = node.nextSibling
    else parent.insertBefore(node, next)
  }
}

function identityOf(node: Node): string {
  return node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? node.classList[0] ?? ''}` : ''
}

function update(old: Node, node: Node): void {
  if (!(old instanceof HTMLElement && node instanceof HTMLElement)) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue
    return
  }
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name)
    // Whether a disclosure is open is the reader's choice.
    if (name === 'open' || value === old.getAttribute(name)) continue
    if (value === null) old.removeAttribute(name)
    else old.setAttribute(name, value)
  }
  for (const name of HANDLERS) Object.assign(old, { [name]: node[name] })
  patch(old, [...node.childNodes])
}
