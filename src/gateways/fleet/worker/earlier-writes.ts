import type { Kafka } from '../../../sources/debezium/kafka-client.js'
import { TopicReader } from '../kafka/topic-reader.js'
import { type GatewayNews, type Numbered, parseMessage, type Reading, SCHEMAS } from '../messages.js'
import { HeardWrite } from './heard-write.js'

/** No write is watched until these have been read, so they must take no more than a second or two. */
const MESSAGES = 20_000n

/** Gives the latest writes before a worker's place in their topic, which its predecessors have judged. */
export async function readEarlierWrites(
  kafka: Kafka,
  { topic, position: place }: Pick<TopicReader, 'topic' | 'position'>,
  take: (write: HeardWrite, reading: Reading | undefined) => void,
): Promise<void> {
  const reader = new TopicReader(kafka, topic)
  const open = new Map<string, HeardWrite>()
  const end = (write: HeardWrite, closed?: GatewayNews & { is: 'closed' }): void => {
    open.delete(write.opened.id)
    write.close(closed)
    take(write, write.opened.reading ?? closed?.reading)
  }
  reader.position = place > MESSAGES ? place - MESSAGES : 0n
  await reader
    .readToEnd(({ offset, value }) => {
      const news = parseMessage<Numbered<GatewayNews>>(SCHEMAS.writes, value)
      if (news?.is === 'opened' && offset < place)
        open.set(news.id, new HeardWrite(news, [offset, 0n], undefined))
      if (news?.is === 'closed' && open.has(news.id)) end(open.get(news.id)!, news)
    })
    .finally(() => reader.close())
  for (const write of open.values()) end(write)
}
