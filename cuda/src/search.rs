//! Where NVRTC may be installed.

use std::env;
use std::path::{Path, PathBuf};

/// The variable that names NVRTC's library file, and ends the search.
pub(crate) const OVERRIDE: &str = "GAWKY_NVRTC";

/// The variable that lists folders of Python packages to look in. The Python package sets it, since the search cannot
/// see an environment that has not been activated.
const PACKAGES: &str = "GAWKY_NVRTC_PACKAGES";

/// Names and paths to try for NVRTC, from the given major version of CUDA down to 12.
pub(crate) fn candidates(newest_major: u32) -> Vec<PathBuf> {
    if let Some(path) = env::var_os(OVERRIDE) {
        return vec![path.into()];
    }
    let (toolkits, packages) = (toolkits(), python_packages());
    let of_major = |major: u32| {
        let (file, folder) = match cfg!(windows) {
            true => (format!("nvrtc64_{major}0_0.dll"), "bin"),
            false => (format!("libnvrtc.so.{major}"), "lib"),
        };
        let wheel = if major == 12 { "nvidia/cuda_nvrtc".into() } else { format!("nvidia/cu{major}") };
        let roots = toolkits.iter().cloned().chain(packages.iter().map(|packages| packages.join(&wheel)));
        let folders = roots.flat_map(|root| [folder, "lib64", "bin/x64", "bin/x86_64"].map(|folder| root.join(folder)));
        let installed = folders.map(|folder| folder.join(&file)).filter(|path| path.is_file());
        // The bare name leaves the search to the system's loader.
        std::iter::once(PathBuf::from(&file)).chain(installed).collect::<Vec<_>>()
    };
    (12..=newest_major).rev().flat_map(of_major).collect()
}

/// The entries of a folder whose names start with `prefix`.
pub(crate) fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn toolkits() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().flat_map(paths_in);
    named.chain(entries(Path::new("/usr/local"), "cuda")).chain(["/opt/cuda".into()]).collect()
}

/// The package folders of the active Python environment, and of those on the path.
fn python_packages() -> Vec<PathBuf> {
    let programs = env::current_exe().into_iter().filter_map(|program| Some(program.parent()?.to_owned()));
    let prefixes = programs.chain(paths_in("PATH")).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let prefixes =
        paths_in("VIRTUAL_ENV").into_iter().chain(prefixes).chain(dirs::home_dir().map(|home| home.join(".local")));
    let libraries =
        prefixes.flat_map(|prefix| entries(&prefix.join("lib"), "python3").into_iter().chain([prefix.join("Lib")]));
    let packages = libraries.flat_map(|library| [library.join("site-packages"), library.join("dist-packages")]);
    [PACKAGES, "PYTHONPATH"].into_iter().flat_map(paths_in).chain(packages).collect()
}

/// A relative path is left out: it would load a library from whatever folder the program runs in.
fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}
