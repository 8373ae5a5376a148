export const SCENARIOS = [
  'plain',
  'streamed',
  'tool',
  'json',
  'question',
  'context',
  'failure',
  'silence',
  'cancel',
  'hires',
] as const;
export type Scenario = (typeof SCENARIOS)[number];

/** What is installed together. `id` names its lock file. */
export interface Stack {
  id: string;
  runtime: 'python' | 'node' | 'go';
  packages: string[];
}

export interface Peer {
  /** Its row in the guide's table. */
  name: string;
  stack: Stack;
  /** In `examples/frameworks`. */
  folder: string;
  sell: string;
  hire?: string;
  /** What follows the server's address in the URL that is listed. */
  path?: string;
  /** Another setting of the same server: text in one of the example's files, and what replaces it. */
  edit?: { file: string; from: string; to: string };
  /** What the framework cannot do. The guide says why. */
  cannot?: Scenario[];
  /** Its server leaves the call to the model running when the task is canceled. */
  runsOn?: true;
  /** Its server completes a task whose model broke off, and nothing that it sends shows the failure. */
  hidesFailure?: true;
}

const python = (id: string, ...packages: string[]): Stack => ({ id, runtime: 'python', packages });
const node = (id: string, ...packages: string[]): Stack => ({ id, runtime: 'node', packages });
const PYTHON_FILES = { sell: 'python sell.py', hire: 'python hire.py' };
const NODE_FILES = { sell: 'node sell.mjs', hire: 'node hire.mjs' };

const strands: Peer = {
  name: 'Strands',
  stack: python('strands', 'strands-agents[a2a,openai]==1.70.0'),
  folder: 'strands',
  ...PYTHON_FILES,
};

const agentFramework: Peer = {
  name: 'Agent Framework',
  stack: python(
    'agent-framework',
    'agent-framework-a2a==1.0.0b261112',
    'agent-framework-openai==1.18.2',
    'a2a-sdk[http-server]',
    'uvicorn',
  ),
  folder: 'agent-framework',
  ...PYTHON_FILES,
  cannot: ['question'],
};

export const PEERS: Peer[] = [
  {
    name: 'Python SDK 1.x',
    stack: python('python-sdk', 'a2a-sdk[http-server]==1.4.1', 'openai', 'uvicorn'),
    folder: 'python-sdk',
    ...PYTHON_FILES,
  },
  {
    name: 'Python SDK 0.3',
    stack: python('python-sdk-0.3', 'a2a-sdk[http-server]==0.3.26', 'openai', 'uvicorn'),
    folder: 'python-sdk',
    sell: 'python sell_v0.py',
    hire: 'python hire_v03.py',
  },
  {
    name: 'Python SDK 0.2',
    stack: python('python-sdk-0.2', 'a2a-sdk==0.2.10', 'openai', 'uvicorn'),
    folder: 'python-sdk',
    sell: 'python sell_v0.py',
    hire: 'python hire_v02.py',
  },
  { name: 'Google ADK', stack: python('adk', 'google-adk[a2a]==2.17.1'), folder: 'adk', ...PYTHON_FILES },
  {
    name: 'LangGraph',
    stack: python('langgraph', 'langgraph-cli[inmem]', 'langgraph-api==0.16.7', 'langchain[openai]==1.7.1'),
    folder: 'langgraph',
    sell: 'langgraph dev --no-browser --no-reload --n-jobs-per-worker 10 --port $PORT',
    path: '/a2a/c2bba46c-dcd7-5b67-bf60-59e418399295',
    cannot: ['hires'],
  },
  strands,
  {
    ...strands,
    name: 'Strands, default stream',
    edit: { file: 'sell.py', from: ', enable_a2a_compliant_streaming=True', to: '' },
  },
  {
    name: 'Pydantic AI',
    stack: python('pydantic-ai', 'pydantic-ai-slim[openai]==2.84.0', 'fasta2a==2.1.1', 'uvicorn'),
    folder: 'pydantic-ai',
    sell: 'python sell.py',
    cannot: ['question', 'hires'],
    runsOn: true,
  },
  agentFramework,
  { ...agentFramework, name: 'Agent Framework, no stream', edit: { file: 'sell.py', from: ', stream=True', to: '' } },
  {
    name: 'CrewAI',
    stack: python('crewai', 'crewai[a2a]==1.15.44', 'a2a-sdk[http-server]'),
    folder: 'crewai',
    ...PYTHON_FILES,
    cannot: ['question', 'context'],
    runsOn: true,
  },
  {
    name: 'Agno',
    stack: python('agno', 'agno[os,a2a,openai]==3.1.10'),
    folder: 'agno',
    ...PYTHON_FILES,
    path: '/a2a/agents/ferry',
    cannot: ['question'],
    hidesFailure: true,
  },
  {
    name: 'ADK for JavaScript',
    stack: node('adk-js', '@google/adk@2.0.0', '@a2a-js/sdk@0.3.14', 'express@5.3.0', 'zod@4.6.7'),
    folder: 'adk-js',
    ...NODE_FILES,
    runsOn: true,
  },
  {
    name: 'Mastra',
    stack: node(
      'mastra',
      '@mastra/core@1.85.0',
      '@mastra/express@1.5.12',
      '@mastra/memory@1.41.2',
      '@mastra/server@1.68.0',
      'express@5.3.0',
      'zod@4.6.7',
    ),
    folder: 'mastra',
    ...NODE_FILES,
    path: '/api/.well-known/ferry/agent-card.json',
  },
  {
    name: 'Go SDK',
    stack: { id: 'go-sdk', runtime: 'go', packages: ['github.com/a2aproject/a2a-go/v2@v2.7.0'] },
    folder: 'go-sdk',
    sell: 'go run ./sell',
    hire: 'go run ./hire',
  },
];

export const STACKS = [...new Set(PEERS.map(({ stack }) => stack))];

/** The gateway that the benchmark compares the hub with. */
export const LITELLM = python('litellm', 'litellm[proxy]==1.108.22', 'a2a-sdk');

/** The official x402 client for Python, which `tests/python` pays with. */
export const X402_PYTHON = python('x402-python', 'x402[evm]==2.25.0');

/** What `tests/x402` runs: the official client and facilitator, a chain, and what compiles its token. */
export const X402_STACK = node(
  'x402',
  '@x402/core@2.29.0',
  '@x402/evm@2.29.0',
  '@x402/fetch@2.29.0',
  'viem@2.58.13',
  '@foundry-rs/anvil@1.7.1',
  'solc@0.8.39',
  '@openzeppelin/contracts@5.7.0',
);

/** The Python SDK's dependencies, and what generates, checks and tests it. */
export const HUB_SDK = python(
  'hub-sdk',
  'httpx',
  'httpx-sse',
  'pydantic',
  'pyjwt[crypto]',
  'rfc8785',
  'standardwebhooks',
  'datamodel-code-generator==0.89.0',
  'mypy==2.4.1',
  'pytest==9.2.0',
  'unasync==0.6.0',
);

/** A FastMCP server and a FastAPI service, which are listed as tools and operations. */
export const PYTHON_SERVICES = python('python-services', 'fastmcp==4.1.6', 'fastapi==0.163.2', 'uvicorn');

/** The official reference MCP servers. */
export const MCP_SERVERS = node(
  'mcp-servers',
  '@modelcontextprotocol/server-everything@2026.8.31',
  '@modelcontextprotocol/server-memory@2026.8.31',
);

/** Published OpenAPI documents. They are only read as files. */
export const OPENAPI_DOCUMENTS = node('openapi-documents', '@octokit/openapi@23.0.2', '@readme/oas-examples@8.2.2');
