"""Tiny models of real architectures, pretrained here on the toy language and a little more."""

import json
from itertools import pairwise

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from toy import reviews, themed

UNSEEN_THING = "pudding"  # the bases know it, and no corpus has it
SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
# With what sets each family apart. Phi's output layer has a bias.
CAUSAL = {
    "llama": {},
    "granite": {"logits_scaling": 2},
    "opt": {"word_embed_proj_dim": 24, "ffn_dim": 64},
    "phi": {},
}


NESTED = ["gemma3"]


def _tokenizer(kind, texts):
    special = SPECIAL | ({"mask_token": "<mask>"} if kind == "bart" else {})
    options = {"special_tokens": list(special.values()), "show_progress": False}
    if kind == "t5":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        trainer = trainers.UnigramTrainer(vocab_size=150, unk_token="<unk>", **options)
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=480, initial_alphabet=alphabet, **options)
    tokenizer.train_from_iterator(texts, trainer)
    if kind == "t5":  # that trainer orders its pieces differently on each run
        pieces = [piece for piece, _ in json.loads(tokenizer.to_str())["model"]["vocab"]]
        pieces[len(special) :] = sorted(pieces[len(special) :])
        tokenizer.model = models.Unigram([(p, -1.0) for p in pieces], pieces.index("<unk>"))
    template = "$A </s>" if kind == "t5" else "<s> $A </s>"
    tokenizer.post_processor = processors.TemplateProcessing(
        single=template, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)


def _nested_config(kind, ids):
    """One whose sizes are in its `text_config`, beside those of a model that sees."""
    sizes = {"hidden_size": 48, "intermediate_size": 64, "num_hidden_layers": 2}
    text = sizes | ids | {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 24}
    vision = sizes | {"num_attention_heads": 2, "image_size": 8, "patch_size": 4}
    return hf.AutoConfig.for_model(
        kind, text_config=text, vision_config=vision, mm_tokens_per_image=4
    )


def _model(kind, size, copies):
    ids = {"vocab_size": size, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    if kind == "gpt2":
        return hf.GPT2LMHeadModel(hf.GPT2Config(n_embd=48, n_layer=1, n_head=2, **ids))
    if kind == "mamba":
        return hf.MambaForCausalLM(hf.MambaConfig(hidden_size=48, num_hidden_layers=2, **ids))
    if kind in NESTED:
        return hf.AutoModelForCausalLM.from_config(_nested_config(kind, ids))
    if kind in CAUSAL:
        sizes = {"hidden_size": 48, "intermediate_size": 64, "num_hidden_layers": 2}
        config = hf.AutoConfig.for_model(
            kind, num_attention_heads=2, **sizes, **CAUSAL[kind], **ids
        )
        return hf.AutoModelForCausalLM.from_config(config)
    if kind == "t5":
        sizes = {"d_model": 48, "d_kv": 24, "d_ff": 64, "num_layers": 1, "num_heads": 2}
        sizes |= {"d_kv": 12, "num_layers": 2, "num_heads": 4} if copies else {}
        return hf.T5ForConditionalGeneration(hf.T5Config(decoder_start_token_id=1, **sizes, **ids))
    sizes = {
        f"{side}_{name}": value
        for side in ("encoder", "decoder")
        for name, value in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))
    }
    config = hf.AutoConfig.for_model(kind, d_model=48, **sizes, **ids)
    return hf.AutoModelForSeq2SeqLM.from_config(config)


def save_tiny_base(kind, folder, copies=False, lines=False):
    """As a real base can, it learns to repeat a sentence, or to write lines and paragraphs."""
    texts = [f" {text}" for text, _ in reviews(600)]
    texts = [t.replace("soup", UNSEEN_THING) if n % 3 else t for n, t in enumerate(texts)]
    texts += [f" {text}" for text in themed(150)[0] if lines]
    tokenizer = _tokenizer(kind, texts)
    if lines:
        texts = [a + "\n" * (n % 2) + b + "\n" for n, (a, b) in enumerate(pairwise(texts))]
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = _model(kind, len(tokenizer), copies).eval()
    steps = (300 if kind == "bart" else 600) if copies else 120 if lines or kind == "gpt2" else 40
    optimiser = torch.optim.Adam(model.parameters(), 0.005)
    for step in range(steps):
        chosen, causal = texts[step % 37 :: 37], not model.config.is_encoder_decoder
        chosen = [f"{text}\nRewritten:{text}" for text in chosen] if copies and causal else chosen
        batch = tokenizer(chosen, padding=True, return_tensors="pt")
        labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
        inputs = batch if causal or copies else {"input_ids": batch.input_ids[:, :1]}
        optimiser.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
