# A simulated paired study: each person has one scan whose connectivity is steady, and one that drifts.
# With simulated_effect: 0, the two do not differ.
paired: true
group_names: [Steady, Drifting]
n_repeats: 10
n_permutations: 199
n_surrogates: 19
