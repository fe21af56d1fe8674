"""Random two-layer encoders in transformers' own format, with tokenizers of each real kind."""

import re
import string

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

TEXT = """i am so happy sad angry about the new job dog cake party rain we you they love hate
lost found my keys today getting married is a great terrible idea gonna joy fear sadness anger
pet work sweet wet wedding no yes what oh it was not good bad well done"""
WORDS = sorted(set(TEXT.split()))
CHARACTERS = string.ascii_letters + string.digits + string.punctuation
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}


def _bert(words):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *words]
    pieces = dict.fromkeys([*pieces, *(f"##{character}" for character in CHARACTERS)])
    tokenizer = transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)})
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), intermediate_size=24, initializer_range=0.2, **SIZES
    )
    return transformers.BertModel(config), tokenizer


def _roberta(words):
    merges = dict.fromkeys(("Ġ" + word[:n], word[n]) for word in words for n in range(len(word)))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    pieces += [left + right for left, right in merges]
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    tokenizer = transformers.RobertaTokenizer(vocab=vocabulary, merges=list(merges))
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), intermediate_size=24, initializer_range=0.2, **SIZES
    )
    return transformers.RobertaModel(config), tokenizer


def _xlnet(words):
    specials = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    pieces = [(piece, 0.0) for piece in specials] + [(piece, -9.0) for piece in "▁" + CHARACTERS]
    tokenizer = transformers.XLNetTokenizer(vocab=pieces + [("▁" + word, -1.0) for word in words])
    config = transformers.XLNetConfig(
        vocab_size=len(tokenizer),
        d_model=16,
        n_layer=2,
        n_head=4,
        d_inner=24,
        initializer_range=0.2,
    )
    return transformers.XLNetModel(config), tokenizer


BUILDERS = {"bert": _bert, "roberta": _roberta, "xlnet": _xlnet}


def write_tiny_encoder(architecture, folder, extra_text="", seed=0):
    torch.manual_seed(seed)
    words = sorted({*WORDS, *re.findall("[a-z]+", extra_text.lower())})
    model, tokenizer = BUILDERS[architecture](words)
    with torch.no_grad():  # Fresh biases are 0 and norms 1, which would hide a mix-up.
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval()
