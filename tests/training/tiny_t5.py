"""A T5 of random weights that learns a few tasks in seconds, with a tokenizer of T5's own kind."""

import string

# Like T5, it lacks `<`, the backtick, braces, the caret, the tilde and the backslash.
_CHARACTERS = sorted(
    set(string.ascii_letters + string.digits + string.punctuation) - set("<`{}^~\\")
)
_WORDS = """select from where name price items shop schema evidence towns id update set delete
"Name" "Towns" 'New York City' = | : ; ,"""


def write_tiny_t5(folder):
    import transformers

    pieces = ["<pad>", "</s>", "<unk>", "▁", *_CHARACTERS, *(f"▁{w}" for w in _WORDS.split())]
    tokenizer = transformers.T5Tokenizer([(each, -1.0) for each in pieces], extra_ids=0)
    transformers.set_seed(0)
    config = transformers.T5Config(
        vocab_size=len(tokenizer),
        d_model=64,
        d_kv=16,
        d_ff=128,
        num_layers=2,
        num_heads=4,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
