// The driver has no public way to read the bytes of row events, so we speak this one command on its socket.
import type { Duplex } from 'node:stream'

const COM_BINLOG_DUMP = 0x12
const STOP_AT_END = 1
const SEND_ANNOTATIONS = 2
const [END_OF_LOG, ERROR] = [0xfe, 0xff]
/** A packet of this length is continued by the next one. */
const MAX_PACKET_BYTES = 0xff_ff_ff
const ERROR_CODES: Readonly<Record<number, string>> = {
  1045: 'ER_ACCESS_DENIED_ERROR',
  1227: 'ER_SPECIFIC_ACCESS_DENIED_ERROR',
  1236: 'ER_SOURCE_FATAL_ERROR_READING_BINLOG',
}

export interface DumpListener {
  event(bytes: Buffer): void
  end(error?: Error): void
}

/** Takes over an idle, uncompressed connection, and asks for the binlog from a position to its present end. */
export function sendDump(socket: Duplex, file: string, offset: number, listener: DumpListener): void {
  const onMessage = (message: Buffer): void => {
    if (message[0] === END_OF_LOG) return listener.end()
    if (message[0] !== ERROR) return listener.event(message.subarray(1))
    const errno = message.readUInt16LE(1)
    listener.end(
      Object.assign(new Error('the dump failed'), { code: ERROR_CODES[errno] ?? `error ${errno}` }),
    )
  }
  // The server id stays 0, which displaces no replica.
  const command = Buffer.concat([Buffer.alloc(15), Buffer.from(file)])
  command.writeUIntLE(command.length - 4, 0, 3)
  command.writeUInt8(COM_BINLOG_DUMP, 4)
  command.writeUInt32LE(offset, 5)
  command.writeUInt16LE(STOP_AT_END | SEND_ANNOTATIONS, 9)
  socket.removeAllListeners('data').on('data', messageReader(onMessage)).resume().write(command)
}

/** Joins chunks into messages. Each packet starts with three bytes of length and one of sequence number. */
function messageReader(onMessage: (message: Buffer) => void): (chunk: Buffer) => void {
  const [chunks, packets]: [Buffer[], Buffer[]] = [[], []]
  let [held, needed] = [0, 4]
  return (chunk) => {
    chunks.push(chunk)
    held += chunk.length
    if (held < needed) return
    const bytes = Buffer.concat(chunks.splice(0))
    for (let at = 0; ; at += needed) {
      held = bytes.length - at
      needed = held < 4 ? 4 : 4 + bytes.readUIntLE(at, 3)
      if (held < needed) return void chunks.push(bytes.subarray(at))
      packets.push(bytes.subarray(at + 4, at + needed))
      if (needed - 4 < MAX_PACKET_BYTES) onMessage(Buffer.concat(packets.splice(0)))
    }
  }
}
