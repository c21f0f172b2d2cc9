/** A zstd frame of one uncompressed block, since Node 20 cannot make one. */
export function zstd(text, windowLog = 20) {
  const content = Buffer.from(text)
  const block = Buffer.alloc(3)
  block.writeUIntLE((content.length << 3) | 1, 0, 3)
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]), block, content])
}
