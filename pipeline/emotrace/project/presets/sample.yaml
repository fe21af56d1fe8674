# The defaults: the committed params.yaml, with each number spelt the same way.
# The other presets list only what differs from these.

epsilon: 0.3
corpora: [sample]
seeds: [1]
splits: [dev, test]
encoder: sentence-transformers/all-MiniLM-L6-v2
encoder_sha256:
  sentence-transformers/all-MiniLM-L6-v2: 53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db
  roberta-base: 5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81
  roberta-large: 047c85f0b96269cd62e6f732644f067004eebd95af5b5d35965ae2528f13bf38
conceptnet:
  url: inputs/sample-knowledge/conceptnet.csv
  sha256: 98bcfd50b9b71748d7c172884597f9d2eddcc17917d65b957d8c3792e869efd2
senticnet:
  url: inputs/sample-knowledge/senticnet.txt
  sha256: 9ee70b719e48ad57293ff37579af23fdc9a36e05f4f2f32da4813a2bb6bb1452
compute: {precision: auto, processes: 1, hosts: 1}
kinet:
  variants: [full]
  train:
    hidden: 300
    turns_per_step: 40
    head_rate: 0.0005
    turn_bias_rate: 0.02
    schedule: linear
    warmup: 0.1
    weight_decay: 0.0
    clip: 5.0
    encoder_dropout: 0.1
    freeze_embeddings: true
    class_offsets: false
  variant:
    full: {context: true, knowledge: true, self_matching: true, spip: intensity}
    no_knowledge: {context: true, knowledge: false, self_matching: false, spip: intensity}
    no_self_matching: {context: true, knowledge: true, self_matching: false, spip: intensity}
    no_spip: {context: true, knowledge: true, self_matching: true, spip: none}
    encoder_only: {context: true, knowledge: false, self_matching: false, spip: none}
    plain_encoder: {context: false, knowledge: true, self_matching: true, spip: intensity}
    spip_polarity: {context: true, knowledge: true, self_matching: true, spip: polarity}
    spip_moods: {context: true, knowledge: true, self_matching: true, spip: moods}
lm:
  files:
    train:
      url: inputs/sample-text/train.txt
      sha256: 34a877d7cb42c3fc0b73f6a4f3519739240027b7f41ce0c0b1e7b24cf8ce203c
    dev:
      url: inputs/sample-text/dev.txt
      sha256: 1106e17f7514b3b018f2893f9477d755bd441acc80b36576dfde547313173a58
  terms: model-written sample text, part of emotrace
  vocabulary: {size: 60000, min_count: 2}
  shape: {embedding: 48, hidden: 96, layers: 3}
  train: {seed: 1, bptt: 35, sampled_words: 0}
  pretrain:
    rate: 0.01
    epochs: 4
    batch: 8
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
  variants: [A]
  train:
    hidden: 100
    head_dropout: 0.1
    pooling: mean
    sampling: dev
    rate_decay: 2.6
    max_turn_tokens: 100
    max_between_tokens: 40
    dropout: {input: 0.4, weight: 0.5, embedding: 0.05, hidden: 0.3, output: 0.4}
    ar: 2.0
    tar: 1.0
    clip: 25.0
    weight_decay: 1.0e-06
report: {examples: 3, quote_own_corpora: false}
corpus:
  sample:
    source: {format: table, files: {}, columns: {}, encoding: null}
    terms: model-written and model-labelled, part of emotrace
    metric: {average: weighted, without: []}
    kinet:
      rate: 0.0002
      epochs: 6
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads: {local: 5, global: 5, speaker: 1, listener: 1}
    lm: {rate: 0.01, epochs: 6, batch: 8}
    lstm: {rate: 0.01, epochs: 10, batch: 32}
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
      encoding: null
    terms: MELD (Poria et al., 2019), GPL-3.0; lines from Friends
    metric: {average: weighted, without: []}
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads: {local: 5, global: 5, speaker: 1, listener: 1}
    lm: {rate: 0.004, epochs: 4, batch: 32}
    lstm: {rate: 0.01, epochs: 8, batch: 64}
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
      encoding: null
    terms: DailyDialog (Li et al., 2017), CC BY-NC-SA 4.0; no commercial use
    metric: {average: micro, without: [neutral]}
    kinet:
      rate: 0.0001
      epochs: 2
      batch: 16
      dropout: 0.3
      window: 10
      memory: 450
      max_pieces: 300
      heads: {local: 1, global: 2, speaker: 5, listener: 4}
    lm: {rate: 0.004, epochs: 2, batch: 32}
    lstm: {rate: 0.01, epochs: 4, batch: 128}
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
      encoding: null
    terms: EmoryNLP (Zahiri and Choi, 2018), Apache-2.0; lines from Friends
    metric: {average: weighted, without: []}
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 4
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads: {local: 5, global: 5, speaker: 1, listener: 1}
    lm: {rate: 0.004, epochs: 4, batch: 32}
    lstm: {rate: 0.01, epochs: 8, batch: 64}
  iemocap:
    source: {format: iemocap, files: {}, columns: {}, encoding: null}
    terms: IEMOCAP (Busso et al., 2008), USC's licence, granted on request
    metric: {average: weighted, without: []}
    kinet:
      rate: 0.0001
      epochs: 10
      batch: 2
      dropout: 0.0
      window: 10
      memory: 900
      max_pieces: 200
      heads: {local: 2, global: 2, speaker: 4, listener: 4}
    lm: {rate: 0.004, epochs: 4, batch: 32}
    lstm: {rate: 0.01, epochs: 8, batch: 64}
  emocontext:
    source: {format: emocontext, files: {}, columns: {}, encoding: null}
    terms: EmoContext (Chatterjee et al., 2019), limited by Microsoft to the task's participants
    metric: {average: micro, without: [others]}
    kinet:
      rate: 0.0001
      epochs: 3
      batch: 32
      dropout: 0.1
      window: 5
      memory: 400
      max_pieces: 300
      heads: {local: 5, global: 5, speaker: 1, listener: 1}
    lm: {rate: 0.004, epochs: 4, batch: 32}
    lstm: {rate: 0.01, epochs: 8, batch: 128}
