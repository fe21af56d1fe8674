# The settings of Xie et al. (2021) and Ragheb et al. (2019), or of their reference code where a
# paper is silent. Values that equal the defaults are repeated, so that tuning those moves nothing.

based_on: shared/knowledge
corpora: [iemocap, meld, dailydialog, emocontext]
seeds: [1, 2, 3, 4, 5]
encoder: xlnet/xlnet-base-cased

kinet:
  train:
    hidden: 300
    turns_per_step: 1
    head_rate: null
    turn_bias_rate: null
    schedule: linear
    warmup: 0.1
    weight_decay: 0.0
    clip: 5.0
    encoder_dropout: 0.1
    freeze_embeddings: false
    class_offsets: false

lm:
  files:
    archive:
      url: https://wikitext.smerity.com/wikitext-103-v1.zip
      sha256: 242ba0f20b329cfdf1ccc61e9e9e5b59becf189db7f7a81cd2a0e2fc31539590
  terms: WikiText-103 (Merity et al., 2016), CC BY-SA
  vocabulary: {size: 60000, min_count: 3}
  shape: {embedding: 400, hidden: 1150, layers: 3}
  train: {bptt: 70, sampled_words: 0}
  pretrain:
    rate: 0.001
    epochs: 12
    batch: 128
    dropout: {input: 0.125, weight: 0.1, embedding: 0.01, hidden: 0.075, output: 0.05}
    ar: 2.0
    tar: 1.0
    clip: 0.3
    weight_decay: 1.0e-07
  finetune:
    dropout: {input: 0.25, weight: 0.2, embedding: 0.02, hidden: 0.15, output: 0.1}
    ar: 2.0
    tar: 1.0
    clip: 0.3
    weight_decay: 1.0e-07

lstm:
  train:
    hidden: 100
    head_dropout: 0.1
    pooling: mean
    sampling: dev
    rate_decay: 2.6
    dropout: {input: 0.4, weight: 0.5, embedding: 0.05, hidden: 0.3, output: 0.4}
    ar: 2.0
    tar: 1.0
    clip: 25.0
    weight_decay: 1.0e-06

corpus:
  meld: &meld
    kinet:
      rate: 1.0e-06
      epochs: 15
      batch: 4
      dropout: 0.0
      window: 5
      memory: 400
      max_pieces: 300
      heads: {local: 5, global: 5, speaker: 1, listener: 1}
    lm: &lm {rate: 0.004, epochs: 14, batch: 128}
    lstm: &lstm {rate: 0.01, epochs: 30, batch: 128}
  iemocap:
    kinet:
      rate: 1.0e-05
      epochs: 50
      batch: 6
      dropout: 0.0
      window: 10
      memory: 900
      max_pieces: 200
      heads: {local: 2, global: 2, speaker: 4, listener: 4}
    lm: *lm
    lstm: *lstm
  dailydialog:
    kinet:
      rate: 1.0e-06
      epochs: 20
      batch: 4
      dropout: 0.3
      window: 10
      memory: 450
      max_pieces: 300
      heads: {local: 1, global: 2, speaker: 5, listener: 4}
    lm: *lm
    lstm: *lstm
  # KI-Net's paper has no settings for these.
  emorynlp: *meld
  emocontext: *meld
  sample: *meld
