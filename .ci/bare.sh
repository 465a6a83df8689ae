#!/usr/bin/env bash
# The README's first commands, in a fresh copy with no micromamba and no ../shared.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need libjson-c-dev libcmocka-dev libhwy-dev
mkdir "$scratch/copy"
sources . | tar --null --ignore-failed-read -cT - | tar -xC "$scratch/copy"
cd "$scratch/copy"
export MAMBA_EXE=/nonexistent CFLAGS=-O0 CXXFLAGS=-O0

says ' *likeliest +" oxygen".*' ./run demo
says 'Skipped: .*llama.cpp was not found.*' ./run test golden llama
says 'greedy .*' ./run bench --suite scenarios --scenario greedy
refused 'generate needs llama.cpp. Install micromamba' ./run generate 'a prompt'
