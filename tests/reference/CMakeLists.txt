bloomline_test(reference_test LABEL engine SOURCES format_v1_test.cc format_v2_test.cc vectors_test.cc)
