# Every setting of the pipeline. docs/params.md explains each key.
# `emotrace preset NAME` rewrites the values; `dvc exp run -S key=value` tries one.

epsilon: 0.3  # weight of KI-Net's auxiliary task (SPIP), 0 to 1
# Each has a block under `corpus`.
corpora:
  - sample
seeds:
  - 1
# Those scored; keep to dev while tuning.
splits:
  - dev
  - test

encoder: sentence-transformers/all-MiniLM-L6-v2  # a hub name or a folder
encoder_sha256:  # a listed encoder's model.safetensors must match
  sentence-transformers/all-MiniLM-L6-v2: 53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db
  roberta-base: 5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81
  roberta-large: 047c85f0b96269cd62e6f732644f067004eebd95af5b5d35965ae2528f13bf38

# A url is http(s), a local path, or pip:<requirement>.
conceptnet:
  url: inputs/sample-knowledge/conceptnet.csv
  sha256: 98bcfd50b9b71748d7c172884597f9d2eddcc17917d65b957d8c3792e869efd2
senticnet:
  url: inputs/sample-knowledge/senticnet.txt
  sha256: 9ee70b719e48ad57293ff37579af23fdc9a36e05f4f2f32da4813a2bb6bb1452

compute:
  precision: auto  # auto trains in bf16 where the hardware has it; or fp32, bf16
  processes: 1  # per host, one per GPU
  hosts: 1

kinet:
  # Each has a block under `variant`; an empty list switches KI-Net off.
  variants:
    - full
  train:
    hidden: 300
    turns_per_step: 40  # of each dialogue, between optimiser steps; the paper's is 1
    head_rate: 0.0005  # empty: the corpus's rate
    turn_bias_rate: 0.02  # empty: the corpus's rate
    schedule: linear
    warmup: 0.1
    weight_decay: 0.0
    clip: 5.0
    encoder_dropout: 0.1
    freeze_embeddings: true
    class_offsets: false  # fitted on dev, for the corpus's metric
  variant:
    full:  # KI-Net as published
      context: true
      knowledge: true
      self_matching: true
      spip: intensity
    no_knowledge:  # no concepts or self-matching; SPIP kept
      context: true
      knowledge: false
      self_matching: false
      spip: intensity
    no_self_matching:  # classifies [H; k] directly
      context: true
      knowledge: true
      self_matching: false
      spip: intensity
    no_spip:  # no auxiliary task
      context: true
      knowledge: true
      self_matching: true
      spip: none
    encoder_only:  # the dialogue-aware encoder alone
      context: true
      knowledge: false
      self_matching: false
      spip: none
    plain_encoder:  # each turn read without its dialogue
      context: false
      knowledge: true
      self_matching: true
      spip: intensity
    spip_polarity:  # SPIP predicts positive or negative
      context: true
      knowledge: true
      self_matching: true
      spip: polarity
    spip_moods:  # SPIP predicts mood tags
      context: true
      knowledge: true
      self_matching: true
      spip: moods

lm:  # the language models that the LSTM classifiers start from
  files:  # train and dev, or one archive that holds both
    train:
      url: inputs/sample-text/train.txt
      sha256: 34a877d7cb42c3fc0b73f6a4f3519739240027b7f41ce0c0b1e7b24cf8ce203c
    dev:
      url: inputs/sample-text/dev.txt
      sha256: 1106e17f7514b3b018f2893f9477d755bd441acc80b36576dfde547313173a58
  terms: model-written sample text, part of emotrace
  vocabulary:
    size: 60000
    min_count: 2
  shape:
    embedding: 48
    hidden: 96
    layers: 3
  train:
    seed: 1
    bptt: 35
    sampled_words: 0  # words per step of the sampled softmax; 0 is the full softmax
  pretrain:
    rate: 0.01
    epochs: 4
    batch: 8
    dropout:
      input: 0.125
      weight: 0.1
      embedding: 0.01
      hidden: 0.075
      output: 0.05
    ar: 2.0
    tar: 1.0
    clip: 0.3
    weight_decay: 1.0e-07
  finetune:  # rate, epochs and batch are in corpus.<name>.lm
    dropout:
      input: 0.25
      weight: 0.2
      embedding: 0.02
      hidden: 0.15
      output: 0.1
    ar: 2.0
    tar: 1.0
    clip: 0.3
    weight_decay: 1.0e-07

lstm:
  # A to F; an empty list switches the LSTM off.
  variants:
    - A
  train:  # rate, epochs and batch are in corpus.<name>.lstm
    hidden: 100
    head_dropout: 0.1
    pooling: mean  # of the attended states, as published; or sum
    sampling: dev  # toward the dev split's class mix; or literal, none
    rate_decay: 2.6  # from each layer to the one below
    max_turn_tokens: 100
    max_between_tokens: 40
    dropout:
      input: 0.4
      weight: 0.5
      embedding: 0.05
      hidden: 0.3
      output: 0.4
    ar: 2.0
    tar: 1.0
    clip: 25.0
    weight_decay: 1.0e-06

report:
  examples: 3  # dev dialogues drawn per corpus and model
  quote_own_corpora: false  # whether those may come from files in inputs/

corpus:  # everything that differs by corpus
  sample:
    source:
      format: table
      files: {}
      columns: {}
      encoding:
    terms: model-written and model-labelled, part of emotrace
    metric:
      average: weighted
      without: []
    kinet:
      rate: 0.0002
      epochs: 6
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads:
        local: 5
        global: 5
        speaker: 1
        listener: 1
    lm:
      rate: 0.01
      epochs: 6
      batch: 8
    lstm:
      rate: 0.01
      epochs: 10
      batch: 32
  meld:
    source:
      format: meld
      files:
        train:
          url: https://raw.githubusercontent.com/declare-lab/MELD/2d2011b409d3ca2d7e94460cd007d434b1d0a102/data/MELD/train_sent_emo.csv
          sha256: d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db
        dev:
          url: https://raw.githubusercontent.com/declare-lab/MELD/2d2011b409d3ca2d7e94460cd007d434b1d0a102/data/MELD/dev_sent_emo.csv
          sha256: 2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c
        test:
          url: https://raw.githubusercontent.com/declare-lab/MELD/2d2011b409d3ca2d7e94460cd007d434b1d0a102/data/MELD/test_sent_emo.csv
          sha256: 8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888
      columns: {}
      encoding:
    terms: MELD (Poria et al., 2019), GPL-3.0; lines from Friends
    metric:
      average: weighted
      without: []
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads:
        local: 5
        global: 5
        speaker: 1
        listener: 1
    lm:
      rate: 0.004
      epochs: 4
      batch: 32
    lstm:
      rate: 0.01
      epochs: 8
      batch: 64
  dailydialog:
    source:
      format: dailydialog
      files:
        train:
          url: https://raw.githubusercontent.com/Ls-Dai/Deep-Reinforcement-Learning-for-Dialogue-Generation-in-PyTorch/bae51b16e3e8c0ce4ffd70b75ecfc40fbeb8e7ee/data/train.zip
          sha256: 6191257f8250da0e045bfd1d017645e15b2358df975ec4c5c431a5a1f99662a4
        dev:
          url: https://raw.githubusercontent.com/Ls-Dai/Deep-Reinforcement-Learning-for-Dialogue-Generation-in-PyTorch/bae51b16e3e8c0ce4ffd70b75ecfc40fbeb8e7ee/data/validation.zip
          sha256: f068cf7526a56ab5f26e99b74ce9edbc2766f7b060a3c6cef035920b0dd28153
        test:
          url: https://raw.githubusercontent.com/Ls-Dai/Deep-Reinforcement-Learning-for-Dialogue-Generation-in-PyTorch/bae51b16e3e8c0ce4ffd70b75ecfc40fbeb8e7ee/data/test.zip
          sha256: 5f9526a5ce4b8af4ca237aa3ff38cbf03becbc596c70b0974d7f5f9af2ea0615
      columns: {}
      encoding:
    terms: DailyDialog (Li et al., 2017), CC BY-NC-SA 4.0; no commercial use
    metric:
      average: micro
      without:
        - neutral
    kinet:
      rate: 0.0001
      epochs: 2
      batch: 16
      dropout: 0.3
      window: 10
      memory: 450
      max_pieces: 300
      heads:
        local: 1
        global: 2
        speaker: 5
        listener: 4
    lm:
      rate: 0.004
      epochs: 2
      batch: 32
    lstm:
      rate: 0.01
      epochs: 4
      batch: 128
  emorynlp:
    source:
      format: dialogxl
      files:
        train:
          url: https://raw.githubusercontent.com/shenwzh3/DialogXL/70a2d9f2d6f125f8be6def139c088495c48837d3/data/EmoryNLP/train_data.json
          sha256: 8e52f4e00797074c1348c027b44ed40b375e8fb27792aaa76797a6ac8985354b
        dev:
          url: https://raw.githubusercontent.com/shenwzh3/DialogXL/70a2d9f2d6f125f8be6def139c088495c48837d3/data/EmoryNLP/dev_data.json
          sha256: 41d43cac2a8290fe732f5c30bef7e6394badded342d2545aa2085616bc644079
        test:
          url: https://raw.githubusercontent.com/shenwzh3/DialogXL/70a2d9f2d6f125f8be6def139c088495c48837d3/data/EmoryNLP/test_data.json
          sha256: 7c43cd104eb3cad776c142e79d9a05799047c289e7581710bfd1243067ac7d2a
      columns: {}
      encoding:
    terms: EmoryNLP (Zahiri and Choi, 2018), Apache-2.0; lines from Friends
    metric:
      average: weighted
      without: []
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads:
        local: 5
        global: 5
        speaker: 1
        listener: 1
    lm:
      rate: 0.004
      epochs: 4
      batch: 32
    lstm:
      rate: 0.01
      epochs: 8
      batch: 64
  iemocap:
    source:
      format: iemocap
      files: {}
      columns: {}
      encoding:
    terms: IEMOCAP (Busso et al., 2008), USC's licence, granted on request
    metric:
      average: weighted
      without: []
    kinet:
      rate: 0.0001
      epochs: 10
      batch: 2
      dropout: 0.0
      window: 10
      memory: 900
      max_pieces: 200
      heads:
        local: 2
        global: 2
        speaker: 4
        listener: 4
    lm:
      rate: 0.004
      epochs: 4
      batch: 32
    lstm:
      rate: 0.01
      epochs: 8
      batch: 64
  emocontext:
    source:
      format: emocontext
      files: {}
      columns: {}
      encoding:
    terms: EmoContext (Chatterjee et al., 2019), limited by Microsoft to the task's participants
    metric:
      average: micro
      without:
        - others
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 32
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads:
        local: 5
        global: 5
        speaker: 1
        listener: 1
    lm:
      rate: 0.004
      epochs: 4
      batch: 32
    lstm:
      rate: 0.01
      epochs: 8
      batch: 128
