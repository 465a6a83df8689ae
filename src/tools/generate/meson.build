# The end-to-end tests drive the same model and twin as the program.
generate_needs = [tools_common_dep, logitsieve_json_dep, json_c_dep, llama_dep]
generate_parts = static_library(
  'generate-parts',
  files('model.c', 'reply.c', 'settings.c', 'twin.c'),
  dependencies: generate_needs,
)
generate = executable(
  'generate',
  files('arguments.c', 'main.c', 'request.c'),
  link_with: generate_parts,
  dependencies: generate_needs,
)
