# The simulated cohort, with known answers for notebooks 14 to 18 to find.
simulated_set: 1.5  # six regions share a signal in patients
simulated_spread: 0.7  # some people's regions are noisier, and the column score is lower in them
scores: [score]
others: [steady, drifting]  # made like the patients, and like the controls
group_order: [drifting, control, patient, steady]
later_sessions: all
simulated_change: 0.9  # at their second visit, the patients drift as the controls do
n_repeats: 10
n_permutations: 199
n_surrogates: 19
sensitivity_windows_s: []
sensitivity_steps_s: []
