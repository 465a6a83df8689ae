lsv_tool_call_sources = files(
  'call_formats.c',
  'calls.c',
  'contents.c',
  'ebnf.c',
  'fields.c',
  'free_text.c',
  'structural_tag.c',
  'tokens.c',
)
