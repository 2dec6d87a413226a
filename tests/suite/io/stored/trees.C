// Writes trees.root. The stored copy is from ROOT 6.40: root -l -b -q trees.C
void trees() {
    gInterpreter->GenerateDictionary("vector<vector<short>>", "vector");
    TFile file("trees.root", "RECREATE", "", 0);

    // Baskets of two entries, except that the fifth entry stays inside the tree's description.
    TTree events("Events", "");
    events.SetAutoFlush(2);
    UInt_t run;
    Int_t count;
    Float_t pt[3];
    Bool_t tight[3];
    Long64_t grid[2][2];
    char label[8];
    std::string note;
    std::vector<double> weights;
    std::vector<std::vector<short>> hits;
    std::vector<std::string> tags;
    ROOT::RVec<unsigned char> flags;
    struct { float x, y; } point{};
    events.Branch("run", &run);
    events.Branch("nJet", &count);
    events.Branch("Jet_pt", pt, "Jet_pt[nJet]/F");
    events.Branch("Jet_tight", tight, "Jet_tight[nJet]/O");
    events.Branch("grid", grid, "grid[2][2]/L");
    events.Branch("label", label, "label/C");
    events.Branch("note", &note);
    events.Branch("weights", &weights);
    events.Branch("hits", &hits);
    events.Branch("tags", &tags);
    events.Branch("flags", &flags);
    events.Branch("point", &point, "x/F:y/F");
    for (short entry = 0; entry < 5; entry++) {
        run = -entry;
        count = (entry + 2) % 3;
        for (int at = 0; at < 4; at++) grid[at / 2][at % 2] = at - entry;
        weights.clear(), hits.clear(), tags.clear(), flags.clear();
        for (int at = 0; at < count; at++) {
            pt[at] = entry + 0.5 * at;
            tight[at] = at;
            weights.push_back(-pt[at]);
            hits.emplace_back(at, -entry);
            tags.emplace_back(at, 't');
            flags.push_back(255 - at);
        }
        strcpy(label, std::string(count, 'a' + entry).c_str());
        note = std::string(150 * count, 'n');
        events.Fill();
    }
    file.WriteTObject(&events);

    file.SetCompressionSettings(505);
    file.mkdir("more")->cd();
    TTree codecs("codecs", "");
    codecs.Branch("zlib", &count)->SetCompressionSettings(101);
    codecs.Branch("lzma", &count)->SetCompressionSettings(201);
    codecs.Branch("lz4", &count)->SetCompressionSettings(404);
    codecs.Branch("zstd", &count);
    for (int entry = 0; entry < 1000; entry++) count = entry % 7, codecs.Fill();
    codecs.Write();

    // One basket of more than one block of 16 MiB.
    TTree large("large", "");
    std::vector<double> values(2200000);
    values.front() = 1, values.back() = 2;
    large.Branch("values", &values);
    large.Fill();
    large.Write();

    TNtuple twice("twice", "", "x");
    for (float x : {1, 2}) twice.Fill(x), twice.Write();
}
