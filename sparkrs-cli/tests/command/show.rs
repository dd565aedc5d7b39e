//! What `show` prints.

use std::process::Stdio;

use crate::{Folder, assert_has, cells};

#[test]
fn the_first_rows_are_a_table_under_the_files_own_names() {
    let folder = Folder::with("a.csv", "Item Name;Price\ntea;3,50\ncake;\njam;2\n");
    let table = "\
+---------+-----+
|Item Name|Price|
+---------+-----+
|      tea|  3.5|
|     cake| NULL|
+---------+-----+
only showing top 2 rows
";
    assert_eq!(folder.run(&["show", "a.csv", "-n", "2"]), table);
}

#[test]
fn several_paths_are_one_table() {
    let folder = Folder::with("a.json", "{\"n\": 1}");
    folder.write("b.json", "{\"n\": 2.5, \"tags\": [\"x\"]}");
    assert_eq!(cells(&folder.run(&["show", "b.json", "a.json"])), ["2.5|[x]", "1.0|NULL"]);
}

#[test]
fn cells_are_cut_and_lines_of_text_are_not() {
    let long = "x".repeat(40);
    let folder = Folder::with("a.csv", format!("name\n{long}\n"));
    assert_eq!(cells(&folder.run(&["show", "a.csv", "--truncate", "5"])), ["xx..."]);
    assert_eq!(cells(&folder.run(&["show", "a.csv", "--format", "text"])), ["name", &long]);
}

#[test]
fn no_name_value_or_path_can_steer_the_terminal() {
    let name = "\x1b[2J.csv";
    let folder = Folder::with(name, "\x1b[31mred,\u{202e}day\n\x1b]0;title\x07,03/04/2026\n");
    folder.write("\x1b[2Jbad.csv", "a,b\n1,2\n\x1b[2J\n");
    for arguments in [
        &["show", name][..],
        &["schema", name],
        &["show", "\x1b[2Jbad.csv"],
        &["show", "\x1b[2Jmissing"],
        &["show", name, "--encoding", "\x1b[2J"],
        &["new", "\x1b[2J", "--from", name],
    ] {
        let output = folder.command(arguments).output().unwrap();
        let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!all.is_empty() && !all.contains(['\x1b', '\x07', '\u{202e}']), "{all:?}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with("a.csv", "a,b\n1,x\n");
    for arguments in [&["show", "a.csv"][..], &["schema", "a.csv"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(arguments).stdout(writer).stderr(Stdio::piped()).output();
        let output = output.unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}

#[test]
fn every_help_page_has_examples() {
    for command in ["schema", "show", "new"] {
        let example = format!("Examples:\n  sparkrs {command} ");
        assert_has(&Folder::new().run(&[command, "--help"]), &[&example]);
    }
}
