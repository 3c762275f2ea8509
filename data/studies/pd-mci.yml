# Real scans: 15 people with MCI in Parkinson's disease, 22 controls, and 18 with Parkinson's disease
# and normal cognition. `make mci` fetches them and runs this study: see data/README.md.
# To compare the two groups with Parkinson's disease, add: -p controls PD-NC -p others "[]"
dataset: ../parkinson/derivatives
files: "*_roi_time_series.csv"
participants: ../parkinson/participants.tsv
patients: PD-MCI
controls: Control
others: [PD-NC]
tr: 2
atlas: aal
clean: [drop, regress, filter]
