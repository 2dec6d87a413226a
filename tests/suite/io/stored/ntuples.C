// Writes ntuples.root. The stored copy is from ROOT 6.40: root -l -b -q ntuples.C+
#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TFile.h>
#include <TTree.h>
#include <atomic>
#include <bitset>
#include <map>
#include <variant>

enum class Colour : short { Red = -1, Blue = 4 };

struct Tagged {
    int tag = 0;
};

struct Muon : Tagged {
    float pt = 0;
    std::string label;
};

#ifdef __ROOTCLING__
#pragma link C++ enum Colour;
#pragma link C++ class Tagged+;
#pragma link C++ class Muon+;
#endif

using namespace ROOT;
using Type = ENTupleColumnType;

template <class T, class Setting> T &add(RNTupleModel &model, const char *name, Setting set) {
    auto field = std::make_unique<RField<T>>(name);
    set(*field);
    model.AddField(std::move(field));
    return *model.GetDefaultEntry().GetPtr<T>(name);
}

template <class T> T &add(RNTupleModel &model, const char *name, RFieldBase::RColumnRepresentations::Selection_t types) {
    return add<T>(model, name, [&](auto &field) { field.SetColumnRepresentatives(types); });
}

// Every kind of field, in three clusters of two groups. Pages are bare, so that the fuzzer reaches every part.
void kinds(TFile &file) {
    auto model = RNTupleModel::Create();
    auto muons = model->MakeField<std::vector<Muon>>("muons");
    auto nested = model->MakeField<std::vector<std::vector<bool>>>("nested");
    auto grid = model->MakeField<std::array<std::array<short, 2>, 2>>("grid");
    auto bits = model->MakeField<std::bitset<3>>("bits");
    auto maybe = model->MakeField<std::optional<std::string>>("maybe");
    auto either = model->MakeField<std::vector<std::variant<int, std::string>>>("either");
    auto cuts = model->MakeField<std::map<std::string, double>>("cuts");
    auto colour = model->MakeField<Colour>("colour");
    auto atomic = model->MakeField<std::atomic<unsigned>>("atomic");
    auto &changing = add<float>(*model, "changing", {{Type::kReal32}, {Type::kReal16}});
    model->AddField(std::make_unique<RStreamerField>("streamed", "Tagged"));
    model->AddField(std::make_unique<RStreamerField>("opaque", "TList"));
    auto streamed = model->GetDefaultEntry().GetPtr<Tagged>("streamed");
    model->AddProjectedField(std::make_unique<RField<RNTupleCardinality<unsigned>>>("nMuon"), [](auto &) { return "muons"; });
    model->AddProjectedField(std::make_unique<RField<RVec<float>>>("Muon_pt"),
                             [](auto &name) { return name == "Muon_pt" ? "muons" : "muons._0.pt"; });
    RNTupleWriteOptions options;
    options.SetCompression(0);
    options.SetEnablePageChecksums(false);
    options.SetInitialUnzippedPageSize(16);
    options.SetMaxUnzippedPageSize(16);
    auto writer = RNTupleWriter::Append(std::move(model), "Events", file, options);
    std::shared_ptr<int> late;
    std::shared_ptr<std::vector<int>> lateList;
    for (short entry = 0; entry < 7; entry++) {
        if (entry == 4) {
            auto updater = writer->CreateModelUpdater();
            updater->BeginUpdate();
            late = updater->MakeField<int>("late");
            lateList = updater->MakeField<std::vector<int>>("lateList");
            updater->CommitUpdate();
        }
        int count = (entry + 2) % 3;
        muons->clear(), nested->clear(), either->clear(), cuts->clear();
        for (int at = 0; at < count; at++) {
            muons->push_back({{10 * entry + at}, entry + .5f * at, std::string(at, 'm')});
            nested->emplace_back(at + 1, entry % 2);
            if ((entry + at) % 2) either->emplace_back(std::to_string(entry)); else either->emplace_back(entry);
            (*cuts)[std::string(at + 1, 'c')] = entry;
        }
        *grid = {{{1, 2}, {short(-entry), 3}}};
        *bits = streamed->tag = entry;
        *maybe = count ? std::optional(std::string(count - 1, 'a' + entry)) : std::nullopt;
        *colour = entry % 2 ? Colour::Red : Colour::Blue;
        *atomic = -entry;
        changing = entry + .25;
        if (late) *late = entry, lateList->assign(count, entry);
        writer->Fill();
        if (entry == 2 || entry == 5) {
            writer->CommitCluster(entry == 2);
            auto &field = const_cast<RFieldBase &>(writer->GetModel().GetConstField("changing"));
            Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(field, entry == 2);
        }
    }
}

// Every type of column, in several pages. Each holds the entry's number modulo 7, less 3 if it has a sign.
void encodings(TFile &file, const char *name, int compression, int maxKeySize = 0) {
    auto model = RNTupleModel::Create();
    std::vector<std::function<void(int)>> setters;
    auto keep = [&](auto &value) {
        using T = std::remove_reference_t<decltype(value)>;
        if constexpr (std::is_class_v<T>) setters.push_back([&](int n) { value.assign(n, 'x'); });
        else setters.push_back([&](int n) { value = n - 3 * std::is_signed_v<T>; });
    };
#define COLUMN(T, type) keep(add<T>(*model, #type, {{Type::k##type}}))
#define OFFSETS(type) keep(add<std::string>(*model, #type, {{Type::k##type, Type::kChar}}))
    COLUMN(int64_t, SplitInt64), OFFSETS(SplitIndex64), COLUMN(double, Real64);
    if (compression == 505) {
        COLUMN(int8_t, Int8), COLUMN(int16_t, Int16), COLUMN(int32_t, Int32), COLUMN(int64_t, Int64);
        COLUMN(uint8_t, UInt8), COLUMN(uint16_t, UInt16), COLUMN(uint32_t, UInt32), COLUMN(uint64_t, UInt64);
        COLUMN(int16_t, SplitInt16), COLUMN(int32_t, SplitInt32);
        COLUMN(uint16_t, SplitUInt16), COLUMN(uint32_t, SplitUInt32), COLUMN(uint64_t, SplitUInt64);
        COLUMN(double, Real16), COLUMN(float, Real32), COLUMN(double, SplitReal32), COLUMN(double, SplitReal64);
        OFFSETS(Index32), OFFSETS(Index64), OFFSETS(SplitIndex32);
        keep(add<float>(*model, "Real32Trunc", [](auto &field) { field.SetTruncated(11); }));
        keep(add<double>(*model, "Real32Quant", [](auto &field) { field.SetQuantized(3, {-3, 4}); }));
    }
    RNTupleWriteOptions options;
    options.SetCompression(compression);
    options.SetMaxUnzippedPageSize(512);
    if (maxKeySize) Internal::RNTupleWriteOptionsManip::SetMaxKeySize(options, maxKeySize);
    auto writer = RNTupleWriter::Append(std::move(model), name, file, options);
    for (int entry = 0; entry < 150; entry++) {
        for (auto &set : setters) set(entry % 7);
        writer->Fill();
    }
}

void ntuples() {
    TFile file("ntuples.root", "RECREATE", "", 0);
    kinds(file);
    encodings(file, "zstd", 505);
    encodings(file, "zlib", 101);
    encodings(file, "lzma", 201);
    encodings(file, "lz4", 404);
    encodings(file, "pieces", 0, 200);
    TTree runs("Runs", "");
    int run = 1;
    runs.Branch("run", &run);
    runs.Fill();
    runs.Write();
}
