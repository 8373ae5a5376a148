/** What the scripted model is asked, and what it does about it. */

export const PROMPTS = {
  plain: 'When does the ferry leave?',
  streamed: 'Describe the crossing.',
  tool: 'When is the next ferry to Skye?',
  json: 'Give the next ferry to Mull as JSON.',
  question: 'Book me a seat.',
  introduction: 'My name is Ada.',
  recall: 'What is my name?',
  failure: 'Overload the model.',
  breakdown: 'Break off in the middle.',
  silence: 'Say nothing at all.',
  market: 'Hire someone who knows the ferry timetable.',
  project: 'Have every review labeled and checked, then have the counts summed up.',
  stall: 'Take all the time you need.',
};

export const ANSWER = 'The ferry leaves at nine.';
export const QUESTION = 'Which day do you travel?';
const REASONING = 'The traveller wants a time, so I should give one.';

/** It has tokens that repeat, tokens that are only white space, and tokens of several bytes. */
export const STORY_TOKENS = Array.from({ length: 12 }, (_, mile) => [
  'Mile',
  ` ${mile}`,
  ':',
  ' the',
  ' sea',
  ' is',
  ' very',
  ' very',
  ' ',
  '平静',
  ' ⛴',
  '.',
  '\n\n',
])
  .flat()
  .concat('Land.');

export interface Turn {
  role: 'user' | 'model' | 'tool';
  text: string;
}

export type Move =
  | { kind: 'say'; tokens: string[]; reasoning?: string; breaksOff?: true }
  | { kind: 'call'; name: string; args: object }
  | { kind: 'fail' }
  | { kind: 'stall' };

const say = (...tokens: string[]): Move => ({ kind: 'say', tokens });
const lookUp = (destination: string): Move => ({ kind: 'call', name: 'timetable', args: { destination } });

function ask(tools: string[]): Move {
  const builtIn = tools.find((name) => name.endsWith('request_input'));
  return { kind: 'call', name: builtIn ?? 'ask', args: builtIn ? { message: QUESTION } : { question: QUESTION } };
}

/** Through the tool that a framework offers for typed output, or else in a code fence. */
function departure(leaves: string, tools: string[]): Move {
  if (tools.includes('final_result')) return { kind: 'call', name: 'final_result', args: { to: 'Mull', leaves } };
  return say('```json\n', '{"to": "Mull",', ` "leaves": "${leaves}"}`, '\n```');
}

/** Searches, hires and accepts, each with what the tool before it returned. */
function shop(find: (pattern: RegExp) => string | undefined): Move {
  const field = (name: string) => find(new RegExp(`(?<="${name}": ?")[^"]+`));
  const [agent_id, task_id, output] = ['agent_id', 'task_id', 'output'].map(field);
  if (!agent_id) return { kind: 'call', name: 'search_agents', args: { job: 'ferry timetable' } };
  const hire = { agent_id, input: { question: PROMPTS.plain }, budget: '1' };
  if (!task_id) return { kind: 'call', name: 'hire_agent', args: hire };
  return find(/"settled"/)
    ? say(`I paid to learn this: ${output}`)
    : { kind: 'call', name: 'accept_task', args: { task_id } };
}

/** Finds a labeler, runs the batch under the judge that it guarantees, and has another agent sum up. */
function orchestrate([labelers, counts, writers, summary]: any[]): Move {
  const call = (name: string, args: object): Move => ({ kind: 'call', name, args });
  if (!labelers) return call('findAgents', { job: 'label product reviews', guaranteed: true });
  const [{ agent_id, judges }] = labelers;
  if (!counts) return call('labelAll', { agent_id, judge_id: judges[0], labels: ['positive', 'negative'] });
  if (!writers) return call('findAgents', { job: 'sum up counts', guaranteed: false });
  return summary ? say(summary.output) : call('hire', { agent_id: writers[0].agent_id, input: counts });
}

/** CrewAI has its model choose whom to hire, from the card addresses in the schema of the reply. */
export function delegation(replySchema: object | undefined): Move | undefined {
  const card = /http:[^"]+agent-card\.json/.exec(JSON.stringify(replySchema ?? {}));
  return card ? say(JSON.stringify({ a2a_ids: [card[0]], message: PROMPTS.plain, is_a2a: true })) : undefined;
}

/** An answer can be right only if the prompt, the earlier turns and the tool's result really reached the model. */
export function nextMove(turns: Turn[], tools: string[]): Move {
  const promptIn = ({ role, text }: Turn) =>
    role === 'user' ? Object.values(PROMPTS).find((prompt) => text.includes(prompt)) : undefined;
  const start = turns.findLastIndex(promptIn);
  const heard = turns.slice(start + 1).filter(({ role }) => role !== 'model');
  const find = (pattern: RegExp, among = heard) => pattern.exec(among.map(({ text }) => text).join('\n'))?.[0];
  const time = find(/\d\d:\d\d/);
  const day = find(/\b[A-Z][a-z]+day\b/);
  switch (turns[start] && promptIn(turns[start])) {
    case PROMPTS.plain:
      return { kind: 'say', tokens: [ANSWER], reasoning: REASONING };
    case PROMPTS.streamed:
      return say(...STORY_TOKENS);
    case PROMPTS.tool:
      return time ? say('It', ' leaves', ' at ', time, '.') : lookUp('Skye');
    case PROMPTS.json:
      return time ? departure(time, tools) : lookUp('Mull');
    case PROMPTS.question:
      return day ? say('Booked', ' for ', day, '.') : ask(tools);
    case PROMPTS.introduction:
      return say('Welcome', ' aboard.');
    case PROMPTS.recall:
      return say('You', ' are ', find(/(?<=My name is )\w+/, turns) ?? 'a stranger', '.');
    case PROMPTS.failure:
      return { kind: 'fail' };
    case PROMPTS.breakdown:
      return { kind: 'say', tokens: ['The', ' ferry', ' leaves'], breaksOff: true };
    case PROMPTS.silence:
      return say();
    case PROMPTS.market:
      return shop(find);
    case PROMPTS.project:
      return orchestrate(heard.filter(({ role }) => role === 'tool').map(({ text }) => JSON.parse(text)));
    case PROMPTS.stall:
      return { kind: 'stall' };
    default:
      return say('I was sent no prompt that I know.');
  }
}
