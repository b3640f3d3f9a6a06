"""Replaces one MLP of distilgpt2 by equations, in PyTorch, and lets the model write.

python examples/language-model/distilgpt2.py BOOK.txt [BLOCK]

It needs `transformers`, which fetches the model (350 MB), and a text of 20,000 tokens or more.
"""

import sys
from pathlib import Path

import torch
from symdistill.torch import wrap
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
TOKENS = 128


def main(book: str, name: str = "transformer.h.3.mlp") -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
    ids = tokenizer(Path(book).read_text(encoding="utf-8"), return_tensors="pt").input_ids[0]
    pages = ids.unfold(0, TOKENS, TOKENS)
    recorded, unseen = pages[:128], pages[-8:]

    def show(label: str) -> None:
        with torch.no_grad():
            perplexity = model(unseen, labels=unseen).loss.exp()
        prompt = tokenizer("The old house at the end of the", return_tensors="pt")
        written = model.generate(**prompt, max_new_tokens=25, no_repeat_ngram_size=2)
        print(f"{label}, perplexity {perplexity:.1f}: {tokenizer.decode(written[0])!r}")

    show("network")
    block = wrap(model, name)
    batches = recorded.split(16)
    found = block.distill(lambda: [model.transformer(own) for own in batches], max_seconds=40)
    print(found.fidelity)
    block.use_equations()
    show("equations")


if __name__ == "__main__":
    main(*sys.argv[1:])
