# Real results on a CPU: MELD, MiniLM and a small LSTM.

based_on: shared/knowledge
corpora: [meld]
lm:
  files:
    train:
      url: https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/train.txt
      sha256: 9e9fa1ad55b1c2c95b08e37dd8e653f638fac2c6de904b79e813611eefbc985f
    dev:
      url: https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/valid.txt
      sha256: f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8
  terms: WikiText-2 (Merity et al., 2016), CC BY-SA
  shape: {embedding: 128, hidden: 256}
  train: {sampled_words: 1024}
  pretrain: {rate: 0.004, epochs: 2, batch: 32}
# So small an LSTM underfits with the paper's dropouts and rates.
lstm:
  train:
    rate_decay: 1.5
    max_between_tokens: 10
    dropout: {input: 0.2, weight: 0.25, embedding: 0.025, hidden: 0.15, output: 0.2}
