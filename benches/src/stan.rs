//! The Stan programs of a posterior, and their gradients called through C, with no Python between.
#![expect(unsafe_code, reason = "calls to C; each signature is that of its library")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::{CmdStan, Posterior, Python, Result, bracketed};

type Handle = *mut c_void;
type GradientFn = unsafe extern "C" fn(Handle, *const f64, *mut f64, *mut f64) -> c_int;

/// stanli and CmdStan, installed.
pub struct Stan {
    /// The environment that holds stanli.
    pub python: Python,
    stanli: &'static Library,
    cmdstan: CmdStan,
}

/// One way to write a posterior in Stan.
pub struct Program {
    /// What sets it apart from the posterior's other programs, such as ` (centred)`.
    pub variant: String,
    /// The source.
    pub source: String,
    /// CmdStan's executable.
    pub executable: PathBuf,
    library: PathBuf,
}

/// The gradient of a Stan program on given data.
#[derive(Clone, Copy)]
pub struct Foreign {
    handle: Handle,
    function: GradientFn,
    /// The length of a point.
    pub dim: usize,
}

/// A program in stanli's fast mode.
pub struct Stanli {
    /// Its gradient.
    pub gradient: Foreign,
    /// The name of each value that it reports, such as `beta[1,2]`.
    pub columns: Vec<String>,
    row: unsafe extern "C" fn(Handle, *const f64, *mut f64) -> c_int,
}

/// Libraries and their models stay loaded until the process ends.
fn load(path: &Path) -> Result<&'static Library> {
    Ok(Box::leak(Box::new(unsafe { Library::new(path.as_os_str()) }?)))
}

fn symbol<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    Ok(*unsafe { library.get::<F>(name.as_bytes()) }?)
}

impl Stan {
    /// Installs both, unless they are there.
    pub fn install() -> Result<Self> {
        let python = Python::with("stanli", &["stanli==0.24.*"])?;
        let path: PathBuf = python.call("stanli_peer.py", &())?;
        Ok(Self { stanli: load(&path)?, python, cmdstan: CmdStan::install()? })
    }

    /// The programs `peers/stan/NAME.stan` and `NAME-VARIANT.stan`, compiled on first use.
    pub fn programs(&self, posterior: &Posterior) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        for (stem, source) in posterior.stan_sources()? {
            let variant =
                stem.split_once('-').map_or(String::new(), |(_, own)| format!(" ({own})"));
            let (executable, library) = self.cmdstan.compile_with_library(&stem, &source)?;
            programs.push(Program { variant, source, executable, library });
        }
        Ok(programs)
    }

    /// The program in stanli, or nothing if it uses a function that stanli lacks.
    pub fn stanli(&self, program: &Program, posterior: &Posterior) -> Result<Option<Stanli>> {
        #[repr(C)]
        struct Options {
            seed: u32,
            threads: c_int,
            fast_math: c_int,
        }
        type New =
            unsafe extern "C" fn(*const c_char, *const c_char, &Options, *mut u8, usize) -> Handle;
        let new: New = symbol(self.stanli, "stanli_model_new_from_stan_with_opts")?;
        let (source, data) =
            (CString::new(&*program.source)?, CString::new(&*posterior.data.json)?);
        let (options, mut error) = (Options { seed: 1, threads: 1, fast_math: 1 }, [0; 4096]);
        let handle = unsafe {
            new(source.as_ptr(), data.as_ptr(), &options, error.as_mut_ptr(), error.len())
        };
        if handle.is_null() {
            let error = CStr::from_bytes_until_nul(&error)?.to_string_lossy();
            return if error.contains("unsupported function") {
                Ok(None)
            } else {
                Err(error.into())
            };
        }
        let count = |name| {
            symbol::<unsafe extern "C" fn(Handle) -> i64>(self.stanli, name)
                .map(|count| unsafe { count(handle) })
        };
        let name: unsafe extern "C" fn(Handle, i64) -> *const c_char =
            symbol(self.stanli, "stanli_wa_column_name")?;
        let name = |i| bracketed(&unsafe { CStr::from_ptr(name(handle, i)) }.to_string_lossy());
        Ok(Some(Stanli {
            gradient: Foreign {
                handle,
                function: symbol(self.stanli, "stanli_grad")?,
                dim: count("stanli_n_unconstrained")? as usize,
            },
            columns: (0..count("stanli_wa_n_columns")?).map(name).collect(),
            row: symbol(self.stanli, "stanli_wa_row")?,
        }))
    }
}

impl Program {
    /// The gradient of the program as CmdStan compiles it.
    pub fn compiled(&self, posterior: &Posterior) -> Result<Foreign> {
        let (library, data) = (load(&self.library)?, CString::new(&*posterior.data.json)?);
        let new: unsafe extern "C" fn(*const c_char, &mut usize) -> Handle =
            symbol(library, "model_new")?;
        let mut dim = 0;
        let handle = unsafe { new(data.as_ptr(), &mut dim) };
        Ok(Foreign { handle, function: symbol(library, "model_gradient")?, dim })
    }
}

impl Foreign {
    /// The log density, or nothing if Stan rejects the point.
    pub fn call(&self, x: &[f64], gradient: &mut [f64]) -> Option<f64> {
        assert!(x.len() == self.dim && gradient.len() == self.dim);
        let mut ln_density = 0.0;
        let status = unsafe {
            (self.function)(self.handle, x.as_ptr(), &mut ln_density, gradient.as_mut_ptr())
        };
        (status == 0).then_some(ln_density)
    }
}

impl Stanli {
    /// The value of each column at `x`.
    pub fn row(&self, x: &[f64]) -> Vec<f64> {
        assert_eq!(x.len(), self.gradient.dim);
        let mut row = vec![f64::NAN; self.columns.len()];
        unsafe { (self.row)(self.gradient.handle, x.as_ptr(), row.as_mut_ptr()) };
        row
    }
}
