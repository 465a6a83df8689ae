# run.py loads the JSON library, which is here so that it gets built.
executable(
  'grammar-bench',
  files('llama.c', 'main.c'),
  dependencies: [tools_common_dep, llama_dep, logitsieve_json_dep],
)
