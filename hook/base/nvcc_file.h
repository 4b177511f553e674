/* What can be told of a CUDA toolkit without running its nvcc. */
#pragma once

/* The CUDA release in the version banner inside that nvcc binary, or NULL. */
const char *nvcc_file_version(const char *path);
/* The newest glibc whose headers compile beside those in the toolkit's include folder. NULL when no limit is known. */
const char *nvcc_newest_glibc(const char *include_dir);
