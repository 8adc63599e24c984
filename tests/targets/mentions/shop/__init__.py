"""Many ways to make something grow. A comment gives the use that its line has for a holder: the
first that a finding names, or with "also" a later one. Lines that are marked "unrelated" have the
same words, and belong to no finding."""
