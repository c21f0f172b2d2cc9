import type mysql from 'mysql2'

// The driver's own dump command cannot name a file, and drops the bytes of row events.

interface Packet {
  readonly buffer: Buffer
  readonly offset: number
  readonly end: number
  isError(): boolean
  asError(encoding: string): Error
}

/** The parts of the driver's connection that its commands use. */
interface Wire {
  addCommand(command: { execute(packet: Packet | undefined): boolean }): void
  _resetSequenceId(): void
  writePacket(packet: { buffer: Buffer; length(): number; writeHeader(sequence: number): void }): void
}

const COM_BINLOG_DUMP = 0x12
const STOP_AT_END = 1
const END_OF_LOG = 0xfe

export interface DumpListener {
  /** The buffer is valid only during the call. */
  event(bytes: Buffer): void
  end(error?: Error): void
}

/** Asks for the binlog from a position to its present end. Server id 0 displaces no replica. */
export function sendDump(
  client: mysql.Connection,
  file: string,
  offset: number,
  listener: DumpListener,
): void {
  const wire = client as unknown as Wire
  const buffer = Buffer.concat([Buffer.alloc(15), Buffer.from(file)])
  buffer.writeUIntLE(buffer.length - 4, 0, 3)
  buffer.writeUInt8(COM_BINLOG_DUMP, 4)
  buffer.writeUInt32LE(offset, 5)
  buffer.writeUInt16LE(STOP_AT_END, 9)
  wire.addCommand({
    execute(packet) {
      if (!packet) {
        wire._resetSequenceId()
        wire.writePacket({
          buffer,
          length: () => buffer.length,
          writeHeader: (sequence) => buffer.writeUInt8(sequence, 3),
        })
        return false
      }
      const isLast = packet.isError() || packet.buffer[packet.offset] === END_OF_LOG
      if (isLast) listener.end(packet.isError() ? packet.asError('utf8') : undefined)
      else listener.event(packet.buffer.subarray(packet.offset + 1, packet.end))
      return isLast
    },
  })
}
