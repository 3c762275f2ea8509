# In this folder: conda env create -f environment.yml && conda activate hodfc
name: hodfc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.13
  - charset-normalizer>=3.4
  - distributed>=2025.1
  - cloudpickle>=3.0
  - filelock>=3.16
  - h5py>=3.12
  - ipykernel>=6.29
  - ipython>=8.12
  - jinja2>=3.1
  - joblib>=1.6
  - jupyter_client>=8.6
  - jupyter_core>=5.7
  - jupyterlab>=4.3
  - lazy-loader>=0.4
  - matplotlib-base>=3.10
  - nbclient>=0.10
  - nbformat>=5.10
  - networkx>=3.4
  - nibabel>=5.3
  - nilearn>=0.14
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=10.1
  - psutil>=6.0
  - pydantic>=2.10
  - pymatreader>=1.3
  - pyyaml>=6.0
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - statsmodels>=0.14.4
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - urllib3>=2
  - xlsxwriter>=3.2
  - pip
  - pip:
      # Not every mirror of conda-forge has these two.
      - python-calamine>=0.12
      - -e .
