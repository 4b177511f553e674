# spaCy 3.4 and thinc, with no CuPy.
download() {
    conda_unpack "$1" python=3.9 spacy=3.4.4=py39h0354152_0 thinc=8.1.12=py39hf86192f_0
}
