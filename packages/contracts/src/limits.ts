const MIB = 1024 * 1024;

/** The limits that callers and agents can meet. */
export const LIMITS = {
  bodyBytes: 8 * MIB,
  cardBytes: 256 * 1024,
  jsonDepth: 64,
  fieldsPerObject: 100_000,
  skillsPerCard: 200,
  /** An OpenAPI document, with those that it refers to. */
  openapiBytes: 32 * MIB,
  toolsPerBatch: 100,
  languagesPerCard: 200,
  pageSize: 100,
  waitSeconds: 60,
  deadlineDays: 30,
  subcontractDepth: 8,
  /** Other hubs that a task may have passed through. */
  hops: 8,
  /** Progress notes, questions, answers and artifact chunks of one task. */
  eventsPerTask: 10_000,
  /** Everything that the parties write to one task after its input. */
  contentBytesPerTask: 32 * MIB,
  /** Hub files that one message or output names. */
  filesPerMessage: 1000,
  filesPerTenant: 100_000,
  filenameCharacters: 255,
  /** The files of one message that go to an agent as bytes. In base64 they leave room in a body for the rest. */
  inlineFileBytes: 5 * MIB,
  metadataBytes: 64 * 1024,
  noteCharacters: 4000,
  forwardedHeaders: 20,
  onBehalfOfCharacters: 256,
  openStreamsPerTenant: 5000,
} as const;

export const CHECK_LIMITS = { redos: 3, defaultRedos: 1, termsBytes: 64 * 1024, judgesPerGuarantee: 20 } as const;
