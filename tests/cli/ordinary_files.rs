//! Files as Windows editors and spreadsheets save them.

use crate::common::*;

fn utf16(text: &str, encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(encode).collect()
}

fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{FEFF}{text}").into(),
        format!("{windows}\r\n\r\n").into(),
        text.trim_end().into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
    ]
}

#[test]
fn suites_specs_and_configuration_read_the_same() {
    for variant in 0..5 {
        let project = Project::new();
        project.copy("suites", "suites").copy("qcrbox-suite.yaml", "qcrbox-suite.yaml");
        project.edit("suites/cell_tools/test_cell_tools.yaml", "\"1.0\"", "1.0").edit(
            "suites/cell_tools/test_cell_tools.yaml",
            "../cifs/quartz",
            "..\\cifs\\quartz",
        );
        project.edit("qcrbox-suite.yaml", "spec: suites/cell_tools/", "spec: suites\\cell_tools\\");
        for name in [
            "qcrbox-suite.yaml",
            "suites/cell_tools/test_cell_tools.yaml",
            "suites/cell_tools/config_cell_tools.yaml",
            "suites/every_file.yaml",
        ] {
            project.write(name, &as_saved(&project.read(name))[variant]);
        }
        project.write(
            "suites/cifs/urea.cif",
            &as_saved(&project.read("suites/cifs/urea.cif"))[variant % 3],
        );
        assert_eq!(project.run("run", 0).omits("warning").count("passed"), 9);
    }
}

#[test]
fn sbml_files_read_the_same() {
    for variant in 0..5 {
        let project = Project::new();
        project
            .copy("examples/sbml/cases/00001", "00001")
            .copy("examples/sbml/cases/00001/00001-results.csv", "out/00001.csv");
        for name in [
            "00001/00001-settings.txt",
            "00001/00001-model.m",
            "00001/00001-results.csv",
            "out/00001.csv",
        ] {
            project.write(name, &as_saved(&project.read(name))[variant]);
        }
        project.run("run 00001 --outputs out --tag Amount", 0);
    }
}

#[test]
fn other_separators_are_read_and_decimal_commas_are_named() {
    let project = Project::new();
    let clean = project.copy("examples/sbml/cases/00001", "00001").read("00001/00001-results.csv");
    for saved in [
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace('\n', ",\n,,\n"),
        format!("sep=;\n{}", clean.replace(',', ";")),
    ] {
        project.write("out/00001.csv", saved).run("run 00001 --outputs out", 0);
    }
    project
        .write("out/00001.csv", clean.replace(',', ";").replace('.', ","))
        .run("run 00001 --outputs out", 3)
        .says("decimal comma");
}

#[test]
fn what_cannot_be_read_is_named() {
    let project = Project::new();
    let clean = suite("builtin", &echoes("read_cif", 0..1));
    let latin = [clean.as_bytes(), b"description: caf\xE9"].concat();
    let no_break = clean.replace("    command_name", "\u{A0}\u{A0}\u{A0}\u{A0}command_name");
    for (text, cause) in [
        (clean.replace("    ", "\t").into(), "tab"),
        (clean.replace("\"1\"", "“1”").into(), "curly quotes"),
        (latin, "not UTF-8"),
        (no_break.into(), "no-break space"),
    ] {
        project.write("suites/a.yaml", text).run("validate", 2).says(cause);
    }
    project.write("a.cif", utf16("data_a", u16::to_le_bytes)).run("query a.cif", 2).says("UTF-16");
}
