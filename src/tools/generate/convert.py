"""Fetches a small model from the Hugging Face Hub, and converts it to GGUF for libllama.

It knows only the two models that `./run generate` can default to. For any other, use
convert_hf_to_gguf.py from llama.cpp's sources.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tqdm import tqdm

Config = dict[str, Any]
Tensor = NDArray[np.float32]

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def describe_llama(writer: Any, config: Config) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def arrange_llama(name: str, tensor: Tensor, config: Config) -> Tensor | None:
    """transformers rotates each half of a head against the other; libllama rotates neighbours."""
    if not name.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def describe_gpt2(writer: Any, config: Config) -> None:
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])


def arrange_gpt2(name: str, tensor: Tensor, _config: Config) -> Tensor | None:
    """GPT-2 stores its layers' matrices transposed, and its causal mask as if it were a weight."""
    if name.endswith(".attn.bias"):
        return None
    return tensor.T if name.startswith("h.") else tensor


@dataclass
class Recipe:
    architecture: Any
    pre_tokenizer: str
    n_layers_key: str
    describe: Callable[[Any, Config], None]
    arrange: Callable[[str, Tensor, Config], Tensor | None]
    kept_exact: tuple[str, ...] = ()


# In order of preference.
RECIPES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": Recipe(
        gguf.MODEL_ARCH.LLAMA, "smollm", "num_hidden_layers", describe_llama, arrange_llama
    ),
    "openai-community/gpt2": Recipe(
        gguf.MODEL_ARCH.GPT2,
        "gpt-2",
        "n_layer",
        describe_gpt2,
        arrange_gpt2,
        # Rounding these visibly moves its distributions.
        kept_exact=("token_embd.weight", "position_embd.weight"),
    ),
}


def say(message: str) -> None:
    print(message, file=sys.stderr)


def fetch_first(models: list[str]) -> tuple[str, Path]:
    """The first of the models that can be had, and the folder of its files."""
    for model in models:
        say(f"Fetching {model}...")
        try:
            paths = [Path(hf_hub_download(model, name)) for name in FILES]
        except (OSError, EntryNotFoundError) as error:
            say(f"{model} is not to be had: {error}")
        else:
            return model, paths[0].parent
    sys.exit("No model could be fetched. `./run generate --model FILE.gguf` uses one of your own.")


def add_tokenizer(writer: Any, folder: Path, pre_tokenizer: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def as_floats(stored: dict[str, Any]) -> Tensor:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    data = stored["data"]
    if stored["dtype"] == "BF16":
        data = np.frombuffer(data, np.uint16).astype(np.uint32) << 16
    return np.frombuffer(data, np.float32).reshape(stored["shape"])


def add_tensor(writer: Any, name: str, tensor: Tensor, recipe: Recipe) -> None:
    """Matrices take 8 bits a weight, which libllama multiplies much faster than floats."""
    is_rounded = tensor.ndim == 2 and name not in recipe.kept_exact
    kind = gguf.GGMLQuantizationType.Q8_0 if is_rounded else gguf.GGMLQuantizationType.F32
    writer.add_tensor(name, gguf.quantize(np.ascontiguousarray(tensor), kind), raw_dtype=kind)


def add_weights(writer: Any, folder: Path, recipe: Recipe, config: Config) -> None:
    names = gguf.get_tensor_name_map(recipe.architecture, config[recipe.n_layers_key])
    weights = sorted(safetensors.deserialize((folder / "model.safetensors").read_bytes()))
    for name, stored in tqdm(weights, desc="Converting", unit="tensor"):
        tensor = recipe.arrange(name, as_floats(stored), config)
        if tensor is not None:
            gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            add_tensor(writer, gguf_name, tensor, recipe)


def convert(model: str, folder: Path, output: Path) -> None:
    recipe = RECIPES[model]
    config = json.loads((folder / "config.json").read_bytes())
    # An interrupted run must not leave something that passes for the model.
    partial = output.with_name(output.name + ".partial")
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[recipe.architecture])
    writer.add_name(model)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config[recipe.n_layers_key])
    recipe.describe(writer, config)
    add_tokenizer(writer, folder, recipe.pre_tokenizer)
    add_weights(writer, folder, recipe, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    parser.add_argument("--model", choices=RECIPES, help="by default, the first that can be had")
    arguments = parser.parse_args()

    model, folder = fetch_first([arguments.model] if arguments.model else list(RECIPES))
    say(f"Converting {model} into {arguments.output}...")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    convert(model, folder, arguments.output)


if __name__ == "__main__":
    main()
