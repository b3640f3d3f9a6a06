"""Writes a tiny random GPT-2, and the logits that PyTorch's `transformers` gives with it."""

import json
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel

torch.manual_seed(0)
config = GPT2Config(
    vocab_size=24,
    n_positions=32,
    n_embd=20,
    n_layer=2,
    n_head=2,
    n_inner=6,
    bos_token_id=0,
    eos_token_id=0,
)
model = GPT2LMHeadModel(config).eval()
with torch.no_grad():
    for parameter in model.parameters():
        parameter.add_(0.3 * torch.randn_like(parameter))
    tokens = torch.tensor([[3, 17, 0, 23, 8, 8]])
    output = model(tokens, labels=tokens)

folder = Path(__file__).parent
model.save_pretrained(folder)
(folder / "generation_config.json").unlink()
logits = [round(value, 5) for value in output.logits.flatten().tolist()]
reference = {"tokens": tokens[0].tolist(), "logits": logits, "surprise": output.loss.item()}
(folder / "reference.json").write_text(json.dumps(reference) + "\n")
