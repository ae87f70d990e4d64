# Sourced from the project's root. Builds an environment in .test-env/, with R if it can, and puts it on PATH.

for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
        conda=$tool
        break
    fi
done

if [ -n "${conda:-}" ]; then
    environment=$PWD/.test-env/r
    if [ ! -x "$environment/bin/R" ]; then
        "$conda" create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge \
            python=3.15 pip r-base=4.5 r-caret=7 r-e1071 r-rocr r-proc r-psych r-mlbench r-jsonlite \
            r-rms r-survey r-desctools r-yardstick r-scorecard r-mass r-survival
    fi
    # Another R on this machine must not lend its home or its libraries.
    unset R_HOME R_LIBS
    # rpy2 has no conda build for Python 3.15. In ABI mode, its pip build needs no compiler.
    export R_LIBS_USER="$environment/lib/R/library" PYEVAL_REQUIRE_R=1 RPY2_CFFI_MODE=ABI
elif [ -n "${PYEVAL_REQUIRE_R:-}" ]; then
    echo "PYEVAL_REQUIRE_R is set, but R cannot be installed: found no micromamba, mamba or conda." >&2
    exit 1
else
    echo "Found no micromamba, mamba or conda, so R is left out: no live parity, and no R peers."
    environment=$PWD/.test-env/python
    [ -x "$environment/bin/python" ] || python3 -m venv "$environment"
fi

export PATH="$environment/bin:$PATH"
