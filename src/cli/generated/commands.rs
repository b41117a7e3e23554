//! The command line's grammar as `docs/commands.md`.

use clap::{Arg, Command};

use crate::cli::settings;
use crate::format::markdown::row;

const HEAD: &str = "\
# Commands

Every command and flag, generated from the grammar that `ledgertap --help` prints.

A flag with a variable can also be set by that variable, or in the `--config` file under its long name
(`brokers = \"…\"`). A flag wins over a variable, and that over the file. A switch also takes a value: `--anonymous=false`.

| Command | Job |
|---|---|
";

/// Flags under one heading, as the lines of their table.
#[derive(PartialEq)]
struct Group {
    heading: String,
    rows: String,
}

/// Commands that take the same arguments.
struct Section {
    names: Vec<String>,
    about: String,
    groups: Vec<Group>,
}

pub fn page(mut root: Command) -> String {
    root.build();
    let mut page = HEAD.to_owned();
    let mut sections = Vec::<Section>::new();
    for (name, command) in leaves(&root, "") {
        let about = text(command.get_about());
        let groups = groups(command);
        let index = sections.iter().position(|section| section.groups == groups).unwrap_or(sections.len());
        if index == sections.len() {
            sections.push(Section { names: Vec::new(), about: about.clone(), groups });
        }
        sections[index].names.push(name.clone());
        page += &row(&[&format!("[`{name}`](#{})", anchor(&sections[index].names[0])), &about]);
    }
    page += &format!("\n{}\n", text(root.get_after_help()).rsplit("\n\n").next().unwrap_or_default());

    let shared = shared_groups(&sections);
    for section in &sections {
        page += &describe(section, &shared);
    }
    for (title, group) in &shared {
        page += &format!("\n## {title}\n\n{}", table(&group.rows));
    }
    page
}

/// The commands that run, by the words that name them.
fn leaves<'c>(parent: &'c Command, path: &str) -> Vec<(String, &'c Command)> {
    let shown = parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let under = |command: &'c Command| match format!("{path}{}", command.get_name()) {
        name if command.has_subcommands() => leaves(command, &format!("{name} ")),
        name => vec![(name, command)],
    };
    shown.flat_map(under).collect()
}

fn groups(command: &Command) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    for arg in command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help") {
        let heading = arg.get_help_heading().unwrap_or_default();
        match groups.iter_mut().find(|group| group.heading == heading) {
            Some(group) => group.rows += &line(arg),
            None => groups.push(Group { heading: heading.to_owned(), rows: line(arg) }),
        }
    }
    groups
}

/// The groups that several sections have, with a title for each.
fn shared_groups(sections: &[Section]) -> Vec<(String, &Group)> {
    let mut shared = Vec::<(String, &Group)>::new();
    for group in sections.iter().flat_map(|section| &section.groups).filter(|group| !group.heading.is_empty()) {
        let users: Vec<_> = sections.iter().filter(|section| section.groups.contains(group)).collect();
        if users.len() > 1 && shared.iter().all(|(_, known)| *known != group) {
            let is_taken = shared.iter().any(|(_, known)| known.heading == group.heading);
            let owner = if is_taken { format!(" of {}", users[0].names[0]) } else { String::new() };
            shared.push((format!("{} flags{owner}", group.heading), group));
        }
    }
    shared
}

fn describe(section: &Section, shared: &[(String, &Group)]) -> String {
    let mut out = format!("\n## {}\n\n{}.\n", section.names[0], section.about);
    if let [_, others @ ..] = &section.names[..]
        && !others.is_empty()
    {
        out += &format!("The same flags serve `{}`.\n", others.join("`, `"));
    }
    let mut own = String::new();
    let mut links = Vec::new();
    for group in &section.groups {
        match shared.iter().find(|(_, known)| *known == group) {
            Some((title, _)) => links.push(format!("[{title}](#{})", anchor(title))),
            None => own += &group.rows,
        }
    }
    if !own.is_empty() {
        out += &format!("\n{}", table(&own));
    }
    out + &format!("\nShared: {}.\n", links.join(", "))
}

fn table(rows: &str) -> String {
    format!("| Argument | Meaning | Default | Variable |\n|---|---|---|---|\n{rows}")
}

fn line(arg: &Arg) -> String {
    let value = arg.get_value_names().map_or(arg.get_id().as_str(), |names| names[0].as_str()).to_uppercase();
    let is_switch = value == "BOOL" || !arg.get_action().takes_values();
    let flags = [arg.get_short().map(|short| format!("-{short}")), arg.get_long().map(|long| format!("--{long}"))];
    let flags = flags.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let usage = if is_switch { flags } else { format!("{flags} {value}") };

    let help = text(arg.get_help());
    let (meaning, default) = match help.strip_suffix(']').and_then(|help| help.rsplit_once(" [default: ")) {
        Some((meaning, default)) => (meaning, default.to_owned()),
        None => {
            let values = arg.get_default_values().iter().filter(|_| !arg.is_hide_default_value_set());
            (help.as_str(), values.map(|value| format!("`{}`", value.display())).collect())
        }
    };
    let choices = arg.get_possible_values().into_iter().filter(|choice| !is_switch && !choice.is_hide_set());
    let meaning = match choices.map(|choice| format!("`{}`", choice.get_name())).collect::<Vec<_>>().join(", ") {
        choices if choices.is_empty() => meaning.to_owned(),
        choices => format!("{meaning}: {choices}"),
    };
    let setting = arg.get_long().filter(|_| settings::is_setting(arg));
    let variable = setting.map(|flag| format!("`{}`", settings::variable_of(flag))).unwrap_or_default();
    row(&[&format!("`{}`", usage.trim()), &meaning.replace('<', "\\<"), &default, &variable])
}

fn text(styled: Option<&clap::builder::StyledStr>) -> String {
    styled.map(ToString::to_string).unwrap_or_default()
}

fn anchor(title: &str) -> String {
    title.to_ascii_lowercase().replace(' ', "-").replace('\'', "")
}
