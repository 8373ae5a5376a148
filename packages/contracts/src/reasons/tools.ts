/** About MCP tools and OpenAPI operations. */
export const TOOLS = {
  // Listing
  tool_source_missing: 'Give `mcp_url` or `openapi_url`.',
  tool_source_twice: 'An agent comes from one place. Leave out this field or `{other}`.',
  tool_field_misplaced: 'This field goes with `{other}`.',
  tool_takes_no_pull: 'The hub calls a tool or an operation itself, so it cannot pull its tasks.',
  tool_makes_no_offer: 'A tool or an operation cannot name a price. Choose another way of pricing.',
  tool_choice_required: 'There are {count} to choose from. Name one of `choices`.',
  tool_unknown: 'There is no "{name}" at this address.',
  tools_none: 'This address offers no tool or operation.',
  tool_needs_tasks: 'This tool runs only as an MCP task, which the hub does not support.',
  tool_name_shared: 'Another tenant has the name "{taken}", so this agent is called "{name}". You can give it another.',
  mcp_unreadable: 'The tools at {url} could not be read. {cause}',
  mcp_needs_credentials: 'The server wants credentials that it accepts.',
  mcp_not_found: "It answered with HTTP {http}. Give the server's Streamable HTTP address, which often ends in /mcp.",
  mcp_tool_present: '{url} offers the tool "{name}".',
  openapi_needs_credentials:
    '{url} answered with HTTP {http}. The document needs credentials that the service accepts.',
  openapi_unusable: '{url} could not be used. {cause}',
  openapi_syntax: 'It is not valid {format} at line {line}, column {column}: {problem}.',
  openapi_not_utf8: 'It is not UTF-8 text. Save it as UTF-8.',
  openapi_is_page: 'It is a web page. Give the address of the document itself, such as /openapi.json.',
  openapi_unnamed: 'It is no OpenAPI document, since it has no "openapi" field.',
  openapi_version: 'It is of version {version}. Convert it to OpenAPI 3.0 or 3.1.',
  openapi_too_deep: 'It nests more than {limit} levels deep.',
  openapi_too_complex: 'It takes too much time or memory to read. Give a document with fewer operations.',
  openapi_too_many_files:
    'It refers to more than {limit} other documents, or through more than {steps} in a row. Bundle it into one.',
  openapi_too_large: 'With the documents that it refers to, it is larger than {mib} MiB.',
  openapi_ref_missing: 'The $ref "{ref}" leads to nothing, or only back to itself.',
  openapi_path_invalid: 'The path "{path}" must begin with a slash, and have no segment that is only dots.',
  openapi_busy: 'The hub is reading too many OpenAPI documents. Try again shortly.',
  openapi_empty: 'It is empty.',
  rule_ignored: 'The document has a rule that is not valid JSON Schema, such as {rule}. Such rules are not checked.',
  schema_shortened:
    'The schema is too large to keep whole, so its outer parts are checked and its inner parts are not.',

  // An input
  arguments_expected: 'Give an object with the arguments.',
  path_value_refused: 'This value is a part of the path, so it cannot be empty, "." or "..".',
  parameter_not_plain: 'Give a text, a number or a boolean, or a list of those.',
  parameter_repeated: 'The key "{name}" is the name of another parameter.',
  parameters_too_long: 'The parameters are longer than {limit} characters together.',
  body_not_form: 'This operation takes a form. Give an object with its fields.',
  body_not_file: 'Give a text, or an object with the bytes in base64 under "raw".',

  // A call
  outcome_unknown: '{cause} The call may have had its effect, so the hub did not repeat it.',
  call_was_cut: 'The hub lost its connection to the agent during the call.',
  operation_refused: 'The service answered with HTTP {http}: {words}',
  reply_not_mcp: 'it is not MCP.',
  mcp_asks_too_much: 'The tool asked for something that the hub does not give, such as a model, or asked too often.',
} as const;
