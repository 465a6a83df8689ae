foreach name : ['budget', 'grammar', 'saved', 'sequences']
  cmocka_tests += {'constraints-' + name: {'sources': files(name + '.c')}}
endforeach
foreach name : ['banned', 'masks', 'plain_search', 'stop', 'thinking', 'together', 'turn']
  cmocka_tests += {'constraints-' + name: {'sources': files(name + '.c', 'pieces.c')}}
endforeach

if llama_dep.found()
  cmocka_tests += {
    'llama-lazy': {'sources': files('llama_lazy.c'), 'dependencies': [llama_dep, gguf_vocabs_dep]},
  }
endif
