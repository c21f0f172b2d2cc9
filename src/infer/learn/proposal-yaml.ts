import { Document, isScalar, visit } from 'yaml'
import { printableLines } from '../../render/terminal.js'

const BARE = /^(?!(y|n|yes|no|on|off|true|false|null|e-?\d+)$)[a-z_][\w./-]*$/i

/** YAML in which every text reads back as that text, under YAML 1.1 too. */
export function plainYaml(data: unknown): string {
  const document = new Document(data, { aliasDuplicateObjects: false })
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && !BARE.test(node.value)) node.type = 'QUOTE_DOUBLE'
    },
    Seq(_, node) {
      node.flow = node.items.every((item) => isScalar(item) && !String(item.value).includes(' '))
    },
  })
  return printableLines(
    document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false }),
  )
}
