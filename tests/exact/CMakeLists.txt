bloomline_test(exact_set_test LABEL engine SOURCES model_test.cc)
