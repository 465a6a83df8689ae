executable('grammar-bench', files('llama.c', 'main.c'), dependencies: [tools_common_dep, llama_dep])
