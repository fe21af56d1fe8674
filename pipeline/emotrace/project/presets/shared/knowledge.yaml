# ConceptNet 5.7 and SenticNet 6 in full, for every preset that trains on real data.

conceptnet:
  url: https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz
  sha256: accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e
senticnet:
  url: pip:senticnet==1.6
  sha256: aa0ce9970fc4a8ca1f9dc0f703ed8fb3e9e337705e80f7968a8e7fc96071ce1a
