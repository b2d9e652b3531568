beam_size: 5
top_n: 3
drop_share: 0.1
