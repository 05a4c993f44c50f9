# Finding installed packages. Nothing is downloaded.

# Stops with the package's name for each package manager, unless the variable `found` is true.
function(bloomline_require found what apt conda brew)
  if(NOT ${found})
    message(FATAL_ERROR
      "Bloomline needs ${what}, which was not found. Install it with one of:\n"
      "  apt-get install ${apt}\n"
      "  conda install -c conda-forge ${conda}\n"
      "  brew install ${brew}\n")
  endif()
endfunction()

# The same, for a package that find_package knows.
macro(bloomline_find_package package what apt conda brew)
  find_package(${package} QUIET)
  bloomline_require(${package}_FOUND "${what}" "${apt}" "${conda}" "${brew}")
endmacro()
