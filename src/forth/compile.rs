//! Compiles source to bytecode in one pass, without recursion.

use super::bytecode::{
    Arms, Choices, Distance, Format, InputWord, Instruction, Name, OutputWord, Printed, Program, Reading, Slot,
};
use super::tokens::{Token, Tokens};
use super::{CompileError, Output};

type Result<T = ()> = std::result::Result<T, CompileError>;

/// The reserved words that no table in `bytecode` or `output` lists.
const SYNTAX: &str = r#": ; recurse exit variable input output stack ! +! @ s" ." ) if else then case of endof endcase
    do loop +loop i j k begin again until while repeat enum enumonly"#;

pub fn compile(source: &str) -> Result<Program> {
    let program = Program { source: source.into(), ..Program::default() };
    let mut compiler = Compiler { tokens: Tokens::new(source), program, body: Body::default(), open: Vec::new() };
    loop {
        let token = compiler.tokens.next()?;
        if token.word.is_empty() {
            return compiler.finish(token);
        }
        compiler.word(token)?;
    }
}

/// The code of a definition, or the main code.
#[derive(Default)]
struct Body {
    word: Option<Slot>,
    code: Vec<Instruction>,
    offsets: Vec<usize>,
    /// How many `do` loops are open.
    loops: usize,
}

/// A structure that awaits its closing word. Numbers are places in the body: of jumps to fill in, or to jump back to.
enum Open {
    Definition { outer: Body },
    If(usize),
    Else(usize),
    Do(usize),
    Begin(usize),
    While { start: usize, exit: usize },
    Case(Case),
    Of(Case, usize),
}

struct Case {
    start: usize,
    /// The jump at the end of each arm.
    exits: Vec<usize>,
    /// The candidate and start of each arm whose candidate is a literal.
    literals: Vec<(i64, usize)>,
}

impl Case {
    fn next_arm(&self) -> usize {
        self.exits.last().map_or(self.start, |exit| exit + 1)
    }
}

struct Compiler<'a> {
    tokens: Tokens<'a>,
    program: Program,
    body: Body,
    open: Vec<(Token<'a>, Open)>,
}

fn distance(from: usize, to: usize) -> Distance {
    to as Distance - from as Distance - 1
}

fn add<T>(list: &mut Vec<T>, item: T) -> Slot {
    list.push(item);
    list.len() - 1
}

impl<'a> Compiler<'a> {
    fn word(&mut self, token: Token<'a>) -> Result {
        let instruction = match token.word {
            ":" | "if" | "do" | "begin" | "case" => return self.open(token),
            ";" | "else" | "then" | "loop" | "+loop" | "again" | "until" | "while" | "repeat" | "of" | "endof"
            | "endcase" => return self.close(token),
            "variable" | "input" | "output" => return self.declare(token),
            "recurse" => {
                Instruction::Call(self.body.word.ok_or_else(|| self.tokens.error(token, "is outside a definition"))?)
            }
            "exit" => Instruction::Return(self.body.loops),
            "i" | "j" | "k" => match usize::from(token.word.as_bytes()[0] - b'i') {
                level if level < self.body.loops => Instruction::Counter(level),
                _ => return Err(self.tokens.error(token, "is not within enough `do` loops")),
            },
            "s\"" => Instruction::String(self.string(token)?),
            ".\"" => Instruction::Print(Printed::String(self.string(token)?)),
            word => match self.program.names.get(word) {
                Some(&Name::Word(word)) => Instruction::Call(word),
                Some(&Name::Variable(variable)) => self.after_variable(variable)?,
                Some(&Name::Input(input)) => self.after_input(input)?,
                Some(&Name::Output(output)) => self.after_output(output)?,
                None => Instruction::named(word)
                    .ok_or_else(|| self.tokens.error(token, "is not a word that can stand here"))?,
            },
        };
        self.emit(token, instruction);
        Ok(())
    }

    fn finish(mut self, end: Token) -> Result<Program> {
        if let Some(&(opener, _)) = self.open.last() {
            return Err(self.tokens.error(opener, "is never closed"));
        }
        self.program.main = self.place_body(end, Body::default());
        Ok(self.program)
    }

    fn emit(&mut self, token: Token, instruction: Instruction) -> usize {
        self.body.offsets.push(token.offset);
        add(&mut self.body.code, instruction)
    }

    fn emit_back(&mut self, token: Token, jump: fn(Distance) -> Instruction, to: usize) {
        self.emit(token, jump(distance(self.body.code.len(), to)));
    }

    /// Points a forward jump at the next instruction to be emitted.
    fn land(&mut self, from: usize) {
        let here = distance(from, self.body.code.len());
        if let Instruction::Jump(to) | Instruction::JumpIfZero(to) | Instruction::Of(to) | Instruction::Do(to) =
            &mut self.body.code[from]
        {
            *to = here;
        }
    }

    /// Ends the body, moves it into the program, and gives its entry.
    fn place_body(&mut self, end: Token, next: Body) -> usize {
        self.emit(end, Instruction::Return(0));
        let (entry, body) = (self.program.code.len(), std::mem::replace(&mut self.body, next));
        self.program.code.extend(body.code);
        self.program.offsets.extend(body.offsets);
        if let Some(word) = body.word {
            self.program.entries[word] = entry;
        }
        entry
    }

    fn open(&mut self, token: Token<'a>) -> Result {
        let open = match token.word {
            ":" => {
                let (name, word) = (self.new_name()?, add(&mut self.program.entries, 0));
                self.program.names.insert(name, Name::Word(word));
                Open::Definition {
                    outer: std::mem::replace(&mut self.body, Body { word: Some(word), ..Body::default() }),
                }
            }
            "if" => Open::If(self.emit(token, Instruction::JumpIfZero(0))),
            "do" => {
                self.body.loops += 1;
                Open::Do(self.emit(token, Instruction::Do(0)))
            }
            "begin" => Open::Begin(self.body.code.len()),
            _ => Open::Case(Case { start: self.body.code.len(), exits: Vec::new(), literals: Vec::new() }),
        };
        self.open.push((token, open));
        Ok(())
    }

    /// Closes the innermost structure, or moves on to its next part.
    fn close(&mut self, token: Token<'a>) -> Result {
        let (opener, open) = self.open.pop().ok_or_else(|| self.tokens.error(token, "has nothing to close"))?;
        match (token.word, open) {
            (";", Open::Definition { outer }) => drop(self.place_body(token, outer)),
            ("else", Open::If(test)) => {
                let skip = self.emit(token, Instruction::Jump(0));
                self.land(test);
                self.open.push((opener, Open::Else(skip)));
            }
            ("then", Open::If(jump) | Open::Else(jump)) => self.land(jump),
            ("loop" | "+loop", Open::Do(start)) => {
                self.emit_back(
                    token,
                    if token.word == "loop" { Instruction::Loop } else { Instruction::StepLoop },
                    start + 1,
                );
                self.land(start);
                self.body.loops -= 1;
            }
            ("again", Open::Begin(start)) => self.emit_back(token, Instruction::Jump, start),
            ("until", Open::Begin(start)) => self.emit_back(token, Instruction::JumpIfZero, start),
            ("while", Open::Begin(start)) => {
                let exit = self.emit(token, Instruction::JumpIfZero(0));
                self.open.push((opener, Open::While { start, exit }));
            }
            ("repeat", Open::While { start, exit }) => {
                self.emit_back(token, Instruction::Jump, start);
                self.land(exit);
            }
            ("of", Open::Case(mut case)) => {
                let test = self.emit(token, Instruction::Of(0));
                if let [Instruction::Literal(candidate)] = self.body.code[case.next_arm()..test] {
                    case.literals.push((candidate, test + 1));
                }
                self.open.push((opener, Open::Of(case, test)));
            }
            ("endof", Open::Of(mut case, test)) => {
                case.exits.push(self.emit(token, Instruction::Jump(0)));
                self.land(test);
                self.open.push((opener, Open::Case(case)));
            }
            ("endcase", Open::Case(case)) => self.end_case(token, case),
            _ => return Err(self.tokens.error(token, &format!("does not belong here, within `{}`", opener.word))),
        }
        Ok(())
    }

    fn end_case(&mut self, token: Token, case: Case) {
        self.emit(token, Instruction::Drop);
        case.exits.iter().for_each(|&exit| self.land(exit));
        // A wider candidate means something else to each width of machine, so it is left to `Of`.
        let fits = case.literals.iter().all(|&(candidate, _)| i32::try_from(candidate).is_ok());
        if fits && !case.exits.is_empty() && case.literals.len() == case.exits.len() {
            let mut arms: Vec<_> =
                case.literals.iter().map(|&(value, arm)| (value, distance(case.start, arm))).collect();
            arms.sort_unstable();
            arms.dedup_by_key(|&mut (value, _)| value);
            let arms = Arms { arms, default: distance(case.start, case.next_arm()) };
            self.body.code[case.start] = Instruction::Switch(add(&mut self.program.switches, arms));
        }
    }

    fn new_name(&mut self) -> Result<String> {
        let token = self.tokens.next()?;
        let word = token.word;
        let is_reserved = SYNTAX.split_whitespace().any(|reserved| reserved == word)
            || Instruction::named(word).is_some()
            || InputWord::named(word).is_some()
            || OutputWord::named(word).is_some()
            || Reading::named(word).is_some()
            || Output::named(word).is_some();
        if word.is_empty() || is_reserved || self.program.names.contains_key(word) {
            return Err(self.tokens.error(token, "is not a new name"));
        }
        Ok(word.into())
    }

    fn declare(&mut self, keyword: Token) -> Result {
        let name = self.new_name()?;
        let meaning = match keyword.word {
            "variable" => Name::Variable(add(&mut self.program.variables, name.clone())),
            "input" => Name::Input(add(&mut self.program.inputs, name.clone())),
            _ => {
                let output = self.expect("an output's type, such as `int32`", Output::named)?;
                Name::Output(add(&mut self.program.outputs, (name.clone(), output)))
            }
        };
        self.program.names.insert(name, meaning);
        Ok(())
    }

    fn expect<T>(&mut self, what: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let token = self.tokens.next()?;
        meaning(token.word).ok_or_else(|| self.tokens.error(token, &format!("is not {what}")))
    }

    fn string(&mut self, opener: Token) -> Result<Slot> {
        Ok(add(&mut self.program.strings, self.tokens.string(opener)?))
    }

    fn after_variable(&mut self, variable: Slot) -> Result<Instruction> {
        self.expect("`!`, `+!` or `@`, which follow a variable", |word| match word {
            "!" => Some(Instruction::Store(variable)),
            "+!" => Some(Instruction::Increase(variable)),
            "@" => Some(Instruction::Fetch(variable)),
            _ => None,
        })
    }

    fn after_output(&mut self, output: Slot) -> Result<Instruction> {
        let word = self.expect("`<-`, `+<-`, `dup`, `len` or `rewind`, which follow an output", OutputWord::named)?;
        if matches!(word, OutputWord::Write | OutputWord::AddAndWrite) {
            self.expect("`stack`", |word| (word == "stack").then_some(()))?;
        }
        Ok(Instruction::Output(output, word))
    }

    fn after_input(&mut self, input: Slot) -> Result<Instruction> {
        let token = self.tokens.next()?;
        if let Some(word) = InputWord::named(token.word) {
            return Ok(Instruction::Input(input, word));
        }
        if matches!(token.word, "enum" | "enumonly") {
            return Ok(Instruction::Enumerate {
                input,
                choices: self.choices(token)?,
                must_match: token.word != "enum",
            });
        }
        let reading = Reading::named(token.word)
            .ok_or_else(|| self.tokens.error(token, "is not a word that follows an input"))?;
        let target = self.tokens.next()?;
        let fits_stack = !matches!(reading.format, Format::TextFloat | Format::QuotedString);
        match self.program.names.get(target.word) {
            Some(&Name::Output(output)) => Ok(Instruction::ReadInto { input, reading, output }),
            _ if target.word == "stack" && fits_stack => Ok(Instruction::Read { input, reading }),
            _ => Err(self
                .tokens
                .error(target, if fits_stack { "is not an output or `stack`" } else { "is not an output" })),
        }
    }

    fn choices(&mut self, keyword: Token) -> Result<Slot> {
        let first = self.program.strings.len();
        while self.tokens.clone().next()?.word == "s\"" {
            let opener = self.tokens.next()?;
            self.string(opener)?;
        }
        let choices = &self.program.strings[first..];
        if choices.is_empty() {
            return Err(self.tokens.error(keyword, "needs a string after it"));
        }
        Ok(add(&mut self.program.enumerations, Choices::new(choices)))
    }
}
