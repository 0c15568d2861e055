use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Desk;

/// Each page's blocks run in order, in a folder of its own with the example data. Those that need
/// cargo are steps of `cargo xtask ci`, or benchmarks.
#[test]
fn every_command_in_the_manual_succeeds() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let folder = Path::new(env!("CARGO_BIN_EXE_posterity")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let files = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in files(&docs).filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let (desk, text) = (Desk::new(), fs::read_to_string(&page).unwrap());
        for data in files(&docs.join("data")) {
            fs::copy(&data, desk.0.path().join(data.file_name().unwrap())).unwrap();
        }
        let scripts = text.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
        for script in scripts.filter(|script| !script.contains("cargo ")) {
            let mut shell = Command::new("sh");
            shell.args(["-ec", &script.replace("docs/data/", "")]).current_dir(&desk.0);
            let output =
                shell.envs([("PATH", &*path), ("SLURM_ARRAY_TASK_ID", "2")]).output().unwrap();
            let messages = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}:\n{script}\n{messages}", page.display());
            count += 1;
        }
    }
    assert!(count >= 9);
}
