// A scripted model tries the wrong shop, places an order, repeats it, meets a bug, and tries once more.
import { Agent, run, setTracingDisabled, tool, Usage } from '@openai/agents'
import { guardTool, loadContract } from 'readback'
import { z } from 'zod'
import { save } from './shop.mjs'

const placeOrder = tool({
  name: 'place_order',
  description: 'Places an order.',
  parameters: z.object({ shop: z.string(), ref: z.string(), cents: z.number() }),
  execute: guardTool(await loadContract('order.yaml'), { pinned: { shop: 'S1' } }, save),
})

const script = [
  { shop: 'S2', ref: 'A-17', cents: 1250 },
  { shop: 'S1', ref: 'A-17', cents: 1250 },
  { shop: 'S1', ref: 'A-17', cents: 1250 },
  { shop: 'S1', ref: 'A-18', cents: 9000 },
  { shop: 'S1', ref: 'A-19', cents: 100 },
]
const model = {
  async getResponse() {
    const args = script.shift()
    const item = args
      ? {
          type: 'function_call',
          callId: `call-${script.length}`,
          name: 'place_order',
          arguments: JSON.stringify(args),
        }
      : {
          type: 'message',
          role: 'assistant',
          status: 'completed',
          content: [{ type: 'output_text', text: 'Done.' }],
        }
    return { usage: new Usage(), output: [item] }
  },
}

setTracingDisabled(true)
const { newItems } = await run(new Agent({ name: 'clerk', model, tools: [placeOrder] }), 'Place the orders.')
for (const item of newItems) if (item.type === 'tool_call_output_item') console.log(item.output)
