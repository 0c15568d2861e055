use std::path::Path;
use std::process::Command;

use crate::Desk;

#[test]
fn every_command_of_the_tutorial_succeeds() {
    let desk = Desk::new();
    let folder = Path::new(env!("CARGO_BIN_EXE_posterity")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let blocks: Vec<&str> =
        include_str!("../../../../docs/tutorial.md").split("```sh\n").skip(1).collect();
    assert!(blocks.len() >= 5);
    for script in blocks.iter().map(|block| block.split("```").next().unwrap()) {
        let output = Command::new("sh")
            .args(["-ec", script])
            .env("PATH", &path)
            .current_dir(&desk.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }
    assert!(desk.read("report.html").contains("Trusted"));
}
