lsv_sources += files('pattern.c', 'pattern_syntax.c', 'scanner.c', 'triggers.c')
# From GBNF text to a program.
lsv_sources += files('builder.c', 'factor.c', 'link.c', 'program.c', 'source.c', 'syntax.c', 'terminals.c')
# From a program to parse states and masks.
lsv_sources += files('automaton.c', 'cache.c', 'mask.c', 'parser.c', 'proof.c', 'store.c', 'worklist.c')
lsv_sources += files('grammar.c', 'matcher.c')
