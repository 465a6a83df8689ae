executable('grammar-bench', files('llama.c', 'main.c'), dependencies: [bench_support_dep, llama_dep])
