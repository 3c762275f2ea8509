# The paper's settings, for ADNI scans that you have obtained and preprocessed: see docs/adni.md.
# Paths are relative to this file. Edit them, or pass -p dataset FOLDER -p participants TABLE.
dataset: path/to/Results
participants: path/to/image_list.csv
patients: [MCI, EMCI, LMCI]
controls: CN
tr: 3
atlas: aal  # DPARSF does not write the name of the atlas into its files.

# DPABI's region series come clean. Images get the paper's cleaning, which is the default.
clean: auto
max_translation_mm: 3
max_rotation_deg: 3

window_s: 90
step_s: 30
n_folds: 5
n_repeats: 100

# The paper read this range off its own HodFC values. Left out, it is read off yours.
# threshold_range: [0.40, 0.70]
